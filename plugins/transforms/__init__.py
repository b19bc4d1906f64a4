"""What to do about dead ends."""
