"""Looking words up, and finding their neighbours."""
