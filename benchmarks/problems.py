"""The benchmark problems, with their reference values and probfd's recorded times."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ssplan.plugins.formats.ppddl import holds_only_domain

SUITES = ("speed", "paper", "values", "hard", "ippc")


@dataclass(frozen=True)
class Problem:
    name: str
    files: tuple[Path, ...]
    penalty: str = "500"
    costs: str = "auto"
    value: float | None = None
    probfd_seconds: float | None = None

    @property
    def domain(self) -> str:
        return self.name.rpartition("/")[0]


class Collection:
    """A folder laid out as docs/development/benchmarks.md says."""

    def __init__(self, folder: Path, probfd_configuration: str | None = None) -> None:
        self._folder = folder
        values = {_short(row["id"]): row for row in self._rows("values.csv")}
        index = {f"{row['domain']}/{row['problem']}": row for row in self._rows("paper/index.csv")}
        speed = {row["problem"]: float(row["probfd_seconds"]) for row in self._rows("speed-suite.csv")}
        times: dict[str, float] = {}
        for row in self._rows("baseline.csv"):
            if row["status"] == "solved" and probfd_configuration in (None, row["configuration"]):
                times[row["problem"]] = min(float(row["seconds"]), times.get(row["problem"], float("inf")))
        times |= speed if probfd_configuration is None else {}

        hard = {_short(row["id"]): row for row in self._rows("hard-suite.csv")}

        self._problems = {}
        for name, row in (index | hard | values).items():
            home = folder if name in values or name in hard else folder / "paper"
            self._problems[name] = Problem(
                name,
                (home / row["domain_file"], home / row["problem_file"]),
                row["penalty"],
                row.get("costs", "auto"),
                float(row["value"]) if name in values else None,
                times.get(name),
            )
        paper = [name for name, row in index.items() if row["paper_name"]]
        ippc = []
        for path in sorted(folder.glob("ippc/*/*/*.pddl")):
            if not holds_only_domain(path):
                ippc.append(name := str(path.relative_to(folder).with_suffix("")))
                self._problems.setdefault(name, Problem(name, (path,)))
        self._suites = dict(zip(SUITES, (list(speed), paper, list(values), list(hard), ippc), strict=True))

    def select(self, words: Iterable[str]) -> list[Problem]:
        """Each word is a suite, a name or a pattern of names, a PPDDL file, or a text file of more words."""
        return list(dict.fromkeys(problem for word in words for problem in self._matching(word)))

    def _matching(self, word: str) -> list[Problem]:
        path = Path(word)
        names = self._suites.get(word) or [name for name in self._problems if fnmatchcase(name, _short(word))]
        if names:
            return [self._problems[name] for name in names]
        if not path.is_file():
            raise LookupError(f"'{word}' is no file, and names no suite or problem in {self._folder}")
        if path.suffix.lower() not in (".pddl", ".ppddl", ".npz"):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            return self.select(filter(None, (line.partition("#")[0].strip() for line in lines)))
        known = [
            problem for problem in self._problems.values() if problem.files[-1].resolve() == path.resolve()
        ]
        return known[:1] or [Problem(f"{path.resolve().parent.name}/{path.stem}", (path,))]

    def _rows(self, name: str) -> list[dict[str, str]]:
        if not (self._folder / name).exists():
            return []
        with (self._folder / name).open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


def _short(name: str) -> str:
    return name.removeprefix("paper/")
