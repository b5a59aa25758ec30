"""From counts to the matrix that is factored."""
