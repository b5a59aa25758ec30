"""The value types, their settings and their queries."""
