"""The pipeline again, on resampled documents."""
