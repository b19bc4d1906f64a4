"""Lists the keys that commands print. Run with a release installed, it prints json_keys.json."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

DELIVERY = Path(__file__).resolve().parents[2] / "examples/delivery/problem.pddl"
SOLVE = ["solve", DELIVERY, "--json"]
POLICY = ["--policy", "policy.json"]
CHOICES = [
    "--plain",
    *(f"--solver {name}" for name in ("ilao", "lrtdp", "vi", "tvi", "ftvi", "lp", "cg-ilao:eliminate=true")),
    *(f"--heuristic {name}" for name in ("zero", "hmax", "lmcut", "roc", "pdb", "max")),
    *(f"--expansion {name}" for name in ("within", "trial", "ff-ao", "ff-mlo")),
    *(f"--dead-ends {name}" for name in ("avoid", "max-prob", "mcmp")),
    "--discount 0.9 --heuristic zero",
]
# The last command of each list prints the JSON.
COMMANDS = {
    "solve": [SOLVE],
    **{f"solve {choice}": [[*SOLVE, *choice.split()]] for choice in CHOICES},
    "evaluate": [[*SOLVE, *POLICY], ["evaluate", DELIVERY, *POLICY, "--json"]],
    "simulate": [[*SOLVE, *POLICY], ["simulate", DELIVERY, *POLICY, "--json"]],
    "check-heuristic": [["check-heuristic", DELIVERY, "--heuristic", "hmax", "--json"]],
    "history": [SOLVE, ["history", "--json"]],
    "plugins": [["plugins", "--json"]],
}


def keys_of(value, path=""):
    """Each key's path, and for a value that is not null also `path=type`."""
    if isinstance(value, dict):
        value = {"FILE" if Path(key).is_absolute() else key: item for key, item in value.items()}
        return {path}.union(*(keys_of(item, f"{path}.{key}") for key, item in value.items())) - {""}
    if isinstance(value, list):
        return {path}.union(*(keys_of(item, f"{path}[]") for item in value)) - {""}
    kinds = {bool: "boolean", int: "number", float: "number", str: "text"}
    return {path} if value is None else {path, f"{path}={kinds[type(value)]}"}


def printed_by(commands):
    with tempfile.TemporaryDirectory() as folder:
        for arguments in commands:
            command = [sys.executable, "-m", "ssplan", *arguments]
            printed = subprocess.check_output(command, cwd=folder, env=os.environ | {"SSPLAN_HOME": folder})
    return json.loads(printed)


if __name__ == "__main__":
    keys = {name: " ".join(sorted(keys_of(printed_by(commands)))) for name, commands in COMMANDS.items()}
    print(json.dumps(keys, indent=1))
