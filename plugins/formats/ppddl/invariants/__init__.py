"""From binary variables to finite-domain ones, by way of mutex groups."""
