"""The models of the paper and its sequels, their predictions and their samples."""
