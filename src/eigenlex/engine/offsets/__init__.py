"""The search for families of word pairs that share an offset, from vectors alone."""
