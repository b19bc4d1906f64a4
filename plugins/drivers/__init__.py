"""What runs a solver until its answer stands."""
