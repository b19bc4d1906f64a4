"""Restates numbers as finite-domain variables, and derived predicates as formulas."""
