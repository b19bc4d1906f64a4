"""Random models with free cycles, dead ends and up to three limits, against the occupation-measure LP."""

import numpy as np
import pytest
from generated import occupation
from hypothesis import given, settings
from hypothesis import strategies as st
from limited_tasks import draw_case, follow

import ssplan


def check(seed):
    model, given, costs, limits = draw_case(seed)
    amounts, figures = zip(*limits.values(), strict=True)
    result = ssplan.solve(model, gap=1e-6, **given)

    def optimum(factor):
        return occupation.least(model.graph, costs, [(use, limit * factor) for use, limit in limits.values()])

    if result.status == "unsolvable":
        assert optimum(1 - 1e-7) == np.inf
        assert (result.value, result.policy, result.deterministic) == (None, None, None)
        for name, figure in (result.least_attainable or {}).items():
            assert figure > limits[name][1]
            assert f"{name} is {figure:.8g}" in result.notes[0]
            if "conflict" not in result.notes[0]:
                alone = occupation.least(model.graph, np.where(np.isinf(costs), np.inf, limits[name][0]))
                assert figure == pytest.approx(alone, rel=1e-5)
        return result
    assert result.status == "solved"
    cost, *used = follow(model, result.policy, [costs, *amounts])
    assert result.value == pytest.approx(cost, rel=1e-9, abs=1e-12)
    assert all(total <= figure * (1 + 1e-9) for total, figure in zip(used, figures, strict=True))
    assert result.lower_bound <= optimum(1) * (1 + 1e-7) + 1e-8
    assert result.value - result.lower_bound <= 1.01e-6 * max(1, result.value)
    if (other := result.deterministic) is not None:
        cost, *used = follow(model, other["policy"], [costs, *amounts])
        assert other["value"] == pytest.approx(cost, rel=1e-9, abs=1e-12)
        assert other["value"] >= result.value
        assert all(total <= figure * (1 + 1e-9) for total, figure in zip(used, figures, strict=True))
        assert all(len(other["policy"].chances(state)) == 1 for state in other["policy"])
    return result


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_the_answer_is_the_lps(seed):
    check(seed)
