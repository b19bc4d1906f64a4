import ssplan.testing


def test_heuristic():
    ssplan.testing.check_heuristic("lookahead", tasks=15)


def test_expansion():
    ssplan.testing.check_expansion("best-two", tasks=15)


def test_solver():
    ssplan.testing.check_solver("sweeps", tasks=15)


def test_reduction():
    ssplan.testing.check_settings(reductions="cheapest-twin", tasks=15)


def test_wrapper():
    ssplan.testing.check_settings(wrappers="toll:amount=0", heuristic="hmax", tasks=15)


def test_check():
    ssplan.testing.check_settings(check="policy-only", gap="off", tasks=15)
