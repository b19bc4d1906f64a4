import pytest
from command_line import DELIVERY, plugin_file


@pytest.mark.parametrize("criterion", ["penalty", "avoid", "max-prob"])
def test_an_admissible_heuristic_passes(cli, criterion):
    outcome = cli("check-heuristic", DELIVERY, "--heuristic", "lmcut", "--dead-ends", criterion, "--json")
    assert (outcome.code, outcome.json["overestimated"], outcome.json["states"]) == (0, 0, 21)


@pytest.mark.parametrize("criterion", ["penalty", "avoid"])
def test_overestimated_states_are_listed(cli, tmp_path, criterion):
    body = "def estimate(self, state): return 12 * (self.ssp.state_label(state) == {'(at mill)', '(loaded)'})"
    options = ["--plugin", plugin_file(tmp_path / "idea.py", body), "--heuristic", "mine"]
    outcome = cli("check-heuristic", DELIVERY, *options, "--dead-ends", criterion, "--json")
    assert outcome.code == 32
    assert outcome.json["worst"] == [{"state": ["(at mill)", "(loaded)"], "estimate": 12, "optimal": 11}]
    assert "(at mill) (loaded)" in cli("check-heuristic", DELIVERY, *options).out


def test_a_large_problem_is_refused(cli):
    assert "--max-states" in cli("check-heuristic", DELIVERY, "--max-states", 5).err
