"""Error bars, from how far two halves of the text disagree."""
