"""Compression, decoding and the limits on input."""
