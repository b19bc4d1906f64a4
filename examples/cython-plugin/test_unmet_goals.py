import ssplan.testing


def test_heuristic():
    ssplan.testing.check_heuristic("unmet-goals", tasks=15)
