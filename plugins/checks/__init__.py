"""What judges a solver's work."""
