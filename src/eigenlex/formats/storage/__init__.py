"""Versioned folders of arrays, written atomically and opened as memory maps."""
