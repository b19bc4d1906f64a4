"""Linear programs that are solved again and again."""
