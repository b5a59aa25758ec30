"""Sets of words that a user names: their axes and their associations."""
