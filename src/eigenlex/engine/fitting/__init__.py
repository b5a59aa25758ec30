"""From spectra to word vectors."""
