"""Graph algorithms on plain arrays."""
