"""Storage, and the files of other tools, as plain words and arrays."""
