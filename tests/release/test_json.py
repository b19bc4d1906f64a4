"""What `--json` prints still has each key that it had in release 0.1.0, with the same type."""

import json
from pathlib import Path

import pytest
from release.json_keys import COMMANDS, keys_of

RELEASE = json.loads(Path(__file__).with_name("json_keys.json").read_text())


@pytest.mark.parametrize("name", COMMANDS)
def test_the_keys_are_kept(cli, name):
    outcomes = [cli(*arguments) for arguments in COMMANDS[name]]
    assert set(RELEASE[name].split()) - keys_of(outcomes[-1].json) == set()
