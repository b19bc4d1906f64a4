"""From PPDDL text to a lifted task."""
