"""Public corpora and question sets, downloaded once and checked."""
