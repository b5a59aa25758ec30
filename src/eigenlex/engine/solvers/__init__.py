"""From a target to its largest eigenpairs."""
