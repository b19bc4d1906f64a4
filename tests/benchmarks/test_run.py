import csv
import shutil
import subprocess
import sys

import pytest
from command_line import DELIVERY, ROOT


@pytest.fixture
def benchmark(tmp_path):
    shutil.copytree(DELIVERY.parent, tmp_path / "paper/delivery")
    files = "paper/delivery/domain.pddl,paper/delivery/problem.pddl"
    (tmp_path / "values.csv").write_text(
        "id,domain_file,problem_file,penalty,costs,value\n"
        f"paper/delivery/right,{files},1000,auto,25.98\npaper/delivery/wrong,{files},500,auto,16\n"
    )
    (tmp_path / "speed-suite.csv").write_text("problem,probfd_seconds\ndelivery/right,10\n")

    def run(*arguments):
        options = ["--data", tmp_path, "--csv", tmp_path / "out.csv", "--yardstick", "1.28", *arguments]
        done = subprocess.run([sys.executable, ROOT / "benchmarks/run.py", *options], capture_output=True)
        return done.returncode, list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return run


def test_the_speed_suite_is_compared_with_scaled_times(benchmark):
    code, [row] = benchmark()
    assert (code, row["status"], float(row["other_seconds"])) == (0, "solved", 20)
    assert float(row["speed_up"]) == pytest.approx(20 / float(row["seconds"]))


def test_a_wrong_value_fails_and_an_outside_command_is_timed(benchmark):
    code, rows = benchmark("delivery/*", "--jobs", "2", "--against", "cat {problem}", "--", "--solver", "vi")
    assert (code, [row["status"] for row in rows]) == (1, ["solved", "WRONG"])
    assert all(row["other_seconds"] for row in rows)
