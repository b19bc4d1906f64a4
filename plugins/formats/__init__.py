"""Readers that turn files into ground tasks or SSPs."""
