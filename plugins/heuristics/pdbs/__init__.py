"""Pattern databases: how patterns are chosen and projected onto, and how their values are combined."""
