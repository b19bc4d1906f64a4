import ssplan.testing


def test_heuristic():
    ssplan.testing.check_heuristic("lookahead", tasks=15)


def test_expansion():
    ssplan.testing.check_expansion("best-two", tasks=15)


def test_solver():
    ssplan.testing.check_solver("sweeps", tasks=15)
