"""From documents to a corpus of word ids."""
