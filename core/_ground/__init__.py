"""The successor generator and the state registry of a ground task."""
