"""From a corpus to co-occurrence counts."""
