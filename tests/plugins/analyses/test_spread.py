"""The spread of a run's cost, and what a notebook shows."""

import math
from html.parser import HTMLParser

import attrs
import numpy as np
import pytest
from policy_models import CLIMBER, Corridor

import ssplan


def with_costs(costs, maximises=False):
    simulation = ssplan.solve(Corridor()).policy.simulate(1)
    return attrs.evolve(simulation, costs=np.array(costs, float), maximises=maximises)


def test_each_runs_cost_has_the_true_distribution():
    simulation = ssplan.solve(Corridor(1)).policy.simulate(100_000)
    shares = np.bincount(simulation.costs.astype(int))[1:5] / 100_000
    assert shares == pytest.approx([0.8, 0.16, 0.032, 0.0064], abs=0.004)
    assert simulation.mean == simulation.costs.mean() == simulation.mean_steps
    assert simulation.costs[0] == sum(step.value for step in simulation.trace)


def test_quantiles_and_the_worst_share():
    simulation = with_costs([4, 1, 3, 2])
    assert [*map(simulation.quantile, (0, 0.5, 0.51, 1))] == [1, 2, 3, 4]
    assert [*map(simulation.cvar, (0.01, 0.375, 0.5, 1))] == pytest.approx([4, 11 / 3, 3.5, 2.5])
    assert with_costs([4, 1, 3, 2], maximises=True).cvar(0.5) == 1.5
    assert with_costs([1, math.inf]).cvar(0.5) == math.inf
    for share in (0, 5, math.nan):
        with pytest.raises(ssplan.UsageError):
            simulation.cvar(share)


@pytest.mark.parametrize("far", [[], [1e4, 1e4 + 1], [math.inf], [-math.inf, math.inf]])
def test_a_histogram_counts_every_run_and_keeps_penalties_apart(far):
    bins = with_costs([*range(100), *far]).histogram()
    assert sum(runs for *_, runs in bins) == 100 + len(far)
    assert 10 <= len(bins) <= 12
    assert max(greatest - least for least, greatest, _ in bins if math.isfinite(least)) < 12


def test_users_text_stays_text_in_a_notebook():
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)

    result = ssplan.solve(Corridor(30, name="<script>{}</script>".format))
    result, tags = result.with_keys(notes=("<img src=x>",), mine="<b>"), set()
    for subject in (result, result.policy, result.policy.simulate(10)):
        Tags().feed(subject._repr_html_())
        assert len(repr(subject)) < 100
    assert tags == {"table", "caption", "thead", "tbody", "tr", "th", "td"}
    assert "&lt;script&gt;0" in result.policy._repr_html_()
    assert repr(result) == "<Result solved: value 37.5, lower bound 37.5, goal probability 1>"
    assert (result.mine, result.to_json()["mine"]) == ("<b>", "<b>")


@pytest.fixture
def axes():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def test_a_plot_of_the_bounds(axes):
    ssplan.solve(CLIMBER).plot(axes)
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([6, 6])


def test_a_plot_of_the_costs(axes):
    ssplan.solve(CLIMBER, penalty=10).policy.simulate(100).plot(axes)
    assert [round(bar.get_center()[0]) for bar in axes.patches if bar.get_height()] == [1, 11]


def test_a_plot_on_a_grid(axes):
    policy = ssplan.solve(Corridor(name=lambda at: divmod(at, 2))).policy
    np.testing.assert_allclose(policy.plot(axes).images[0].get_array().filled(0), [[3.75, 2.5], [1.25, 0]])
    arrows = [
        np.sign(np.subtract(text.xy, text.xyann)).tolist() for text in axes.texts if hasattr(text, "xy")
    ]
    assert sorted(arrows) == [[-1, 1], [1, 0], [1, 0]]
    numbered = ssplan.solve(Corridor()).policy
    assert numbered.plot(axes, shape=(1, 4)).images[1].get_array().shape == (1, 4)
    with pytest.raises(ssplan.UsageError, match="give a shape"):
        numbered.plot(axes)
