import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import ssplan
from ssplan.plugins.formats.matrix import save
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source

# Action 0 advances with probability 1/2, and action 1 jumps to the absorbing state.
P = np.array([[[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], [[0, 0, 1], [0, 0, 1], [0, 0, 1]]])
C = np.array([[1, 3.5], [1, 5], [0, 0]])


def random_mdp(seed):
    random = np.random.default_rng(seed)
    size, actions = random.integers(1, 12), random.integers(1, 4)
    weights = random.random((actions, size, size)) * (random.random((actions, size, size)) < 0.3)
    weights += np.eye(size) * (weights.sum(axis=2, keepdims=True) == 0)
    rewards = random.normal(random.choice([-30, 0, 1000]), 10, (size, actions))
    return weights / weights.sum(axis=2, keepdims=True), rewards


def policy_iteration(transitions, rewards, discount):
    states = np.arange(len(rewards))
    policy = np.zeros_like(states)
    while True:
        values = np.linalg.solve(
            np.eye(len(states)) - discount * transitions[policy, states], rewards[states, policy]
        )
        q = rewards + discount * (transitions @ values).T
        if (q.max(axis=1) <= values + 1e-9 * (1 + abs(values))).all():
            return values, q
        policy = q.argmax(axis=1)


@pytest.mark.parametrize("seed", range(40))
def test_discounted_rewards_of_either_sign(seed):
    transitions, rewards = random_mdp(seed)
    discount, goals = [0, 0.5, 0.9, 0.999][seed % 4], [0] if seed % 3 == 0 else []
    model = ssplan.Matrices(transitions.copy(), rewards.copy(), goals=goals)
    transitions[:, goals], rewards[goals] = np.eye(len(rewards))[goals], 0
    exact, q = policy_iteration(transitions, rewards, discount)
    result = ssplan.solve(model, discount=discount)
    slack = 1e-9 * (1 + abs(q).max())
    assert result.status == "solved"
    assert result.lower_bound - slack <= exact.mean() <= result.upper_bound + slack
    assert result.upper_bound - result.value <= 1e-4 * max(1, abs(result.value)) + slack
    values, actions = ssplan.solve(model, discount=discount, gap=1e-9).policy.arrays()
    assert values == pytest.approx(exact, rel=1e-6, abs=1e-6)
    assert q[np.arange(len(q)), actions] == pytest.approx(exact, rel=1e-6, abs=1e-6)
    as_costs = ssplan.Matrices(model.transitions, costs=-model.rewards, goals=goals)
    assert ssplan.solve(as_costs, discount=discount, gap=1e-9).value == pytest.approx(
        -exact.mean(), 1e-6, 1e-6
    )


def object_array(items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


@pytest.mark.parametrize(
    "layout",
    [
        np.asarray,
        np.ndarray.tolist,
        np.float32,
        lambda dense: [sparse.csr_matrix(matrix) for matrix in dense],
        lambda dense: tuple(sparse.coo_array(matrix) for matrix in dense),
        lambda dense: object_array([sparse.lil_matrix(matrix) for matrix in dense]),
    ],
)
def test_layouts(layout):
    per_outcome = np.repeat(C.T[:, :, None], 3, axis=2)
    per_outcome[0, 0] = [2, 0, 99]
    for costs in (C, layout(per_outcome)):
        values, actions = ssplan.solve(ssplan.Matrices(layout(P), costs=costs)).policy.arrays()
        assert (values.tolist(), actions.tolist()) == ([3.5, 2, 0], [1, 0, -1])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("matrix", [np.matrix, sparse.csr_matrix, sparse.lil_matrix, sparse.coo_array])
def test_types_that_are_always_two_dimensional(matrix, tmp_path):
    def value(**model):
        model = ssplan.Matrices([matrix(each) for each in P], **({"initial": 0} | model))
        save(tmp_path / "model.npz", model)
        assert ssplan.solve(tmp_path / "model.npz").value == ssplan.solve(model).value
        return ssplan.solve(model).value

    assert value(rewards=matrix(-C)) == -3.5
    assert value(costs=[matrix(np.repeat(column[:, None], 3, axis=1)) for column in C.T]) == 3.5
    assert value(costs=matrix([[2], [1], [0]])) == value(costs=matrix([[2, 1, 0]])) == 2
    assert value(costs=C, initial=matrix([[0.5, 0.5, 0]])) == 2.75
    assert value(costs=C, goals=matrix([[1, 2]])) == value(costs=C, goals=matrix([[0], [1], [1]])) == 2
    assert value(costs=C, available=matrix([[1, 0], [1, 1], [1, 1]])) == 4


def test_goals_initial_states_and_available_actions():
    def value(**model):
        return ssplan.solve(ssplan.Matrices(P, **model)).value

    assert value(initial=0, goals=[2]) == 1
    assert value(costs=C, initial=[0.5, 0.5, 0]) == 2.75
    assert value(rewards=-C, initial=0) == -3.5
    assert value(costs=[1, 1, 9], initial=0, goals=[False, True, False]) == 2
    assert value(costs=C, initial=0, available=[[1, 0], [1, 1], [1, 1]]) == 4


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"transitions": changed(P, (1, 0, 2), 0.9)}, r"row 0 of transitions\[1\] sums to 0.9, not 1"),
        ({"transitions": changed(P, (1, 1, 2), 0)}, "available"),
        ({"transitions": changed(P, (0, 1, 2), np.nan)}, r"transitions\[0\]\[1, 2\] is nan"),
        ({"transitions": changed(P, (0, 1), [-1, 1, 1])}, r"transitions\[0\]\[1, 0\] is -1"),
        ({"transitions": P[0]}, r"for each action, but has the shape \(3, 3\)"),
        ({"transitions": P.swapaxes(0, 1)}, "swap the first two axes"),
        ({"transitions": [P[0], np.eye(2)]}, r"transitions\[1\] has the shape \(2, 2\)"),
        ({"transitions": []}, "shape"),
        ({"transitions": "text"}, "real numbers"),
        ({"costs": C.T}, "Transpose"),
        ({"costs": changed(C, (1, 0), np.nan)}, "costs is nan for action 0 in state 1"),
        ({"costs": changed(C, (1, 0), -np.inf)}, "costs is -inf for action 0 in state 1"),
        ({"resources": {"fuel": -C}}, r"resources\[.fuel.\] is -1.0 for action 0 in state 0"),
        ({"resources": C}, "must map names"),
        ({"costs": C + 1}, "no goals"),
        ({"rewards": C}, "both rewards and costs"),
        ({"goals": [3]}, "goals has 3"),
        ({"initial": -1}, "initial has -1"),
        ({"initial": [1, 1, 1]}, "initial sums to 3"),
        ({"available": np.ones((2, 3))}, "available has the shape"),
    ],
)
def test_faults_are_named(model, message):
    with pytest.raises(ssplan.InputError, match=message):
        ssplan.solve(ssplan.Matrices(**{"transitions": P, "costs": C} | model))


def test_files_and_their_policies_on_the_command_line(cli, tmp_path):
    rewards = 2 - C
    exact = policy_iteration(P, rewards, 0.9)[0].mean()
    np.savez_compressed(tmp_path / "dense.npz", P=P, R=rewards)
    save(tmp_path / "sparse.npz", ssplan.Matrices([sparse.csr_array(matrix) for matrix in P], rewards))
    for name in ("dense.npz", "sparse.npz"):
        files = [name, "--policy", "p.json", "--json"]
        assert cli("solve", *files, "--discount", 0.9).json["value"] == pytest.approx(exact)
        assert cli("evaluate", *files).json["value"] == pytest.approx(exact)
        assert cli("simulate", *files, "--runs", 200).json["mean"] == pytest.approx(exact, rel=0.05)
    assert '{"state": 0, "action": 0}' in (tmp_path / "p.json").read_text()
    outcome = cli("solve", "dense.npz", "--discount", 0.9, "--heuristic", "lmcut")
    assert (outcome.code, "needs a ground task" in outcome.err) == (36, True)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": object_array([sparse.csr_array(P[0])] * 2)}, "could run code"),
        ({"P": P, "reward": C}, "Did you mean 'rewards'"),
        ({"costs": C}, "needs the array 'transitions'"),
        ({"P": P, "version": 3}, "version 1 or 2"),
        ({"data": [1.0], "indices": [5], "indptr": [0, 1], "shape": [1, 1]}, "damaged"),
        (None, "no readable .npz"),
    ],
)
def test_bad_files(cli, tmp_path, arrays, message):
    if arrays is None:
        (tmp_path / "m.npz").write_text("text")
    else:
        np.savez(tmp_path / "m.npz", **arrays)
    outcome = cli("solve", "m.npz")
    assert (outcome.code, "m.npz: " in outcome.err, message in outcome.err) == (31, True, True)


def test_a_million_states_are_loaded_without_an_object_each():
    size = 10**6
    ring = sparse.csr_array((np.ones(size), np.roll(np.arange(size), -1), np.arange(size + 1)))
    source = Source(model=ssplan.Matrices([ring], np.ones(size)))
    run = Run(Settings(discount=0.5, format="matrix"))
    tracemalloc.start()
    ssp = run.read(source)
    blocks = len(tracemalloc.take_snapshot().traces)
    tracemalloc.stop()
    assert blocks < 20_000
    assert ssp.transitions(size) == [(0, 0, [(1, 0.5), (0, 0.5)])]
