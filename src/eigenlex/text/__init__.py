"""From files to a corpus of word ids, with the fields of its documents."""
