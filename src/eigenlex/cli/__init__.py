"""The `eigenlex` command: the app, shared flags, one renderer and thin verbs."""
