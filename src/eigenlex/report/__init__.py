"""Self-contained pages, and plots."""
