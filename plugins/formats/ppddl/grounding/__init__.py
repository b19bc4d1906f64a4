"""From a lifted task to a ground one with a binary variable for each atom."""
