"""What the kernel asks of the operating system and of Python's packaging."""
