"""Calls the FF program. Only what it prints tells success from failure; its exit code does not."""

import os
import re
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ssplan.errors import UsageError
from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._determinisation import Determinisation, Operator
from ssplan.plugins.expansions.ff._pddl import Writer
from ssplan.plugins.expansions.ff._planner import NoAnswer, Plan
from ssplan.plugins.shared.process.child import run_child
from ssplan.task import GroundTask, Ints

BUILT_IN = "built-in"

_MOST_OUTPUT_BYTES = 1 << 24
_SHOWN_CHARACTERS = 120
# Metric-FF 2 searches as FF does only with these. Its default search needs a metric.
_STANDARD_SEARCH = ("-s", "0")
_PLAN_FOLLOWS = "found legal plan as follows"
_EMPTY_PLAN = "goal can be simplified to true"
_NO_PLAN = ("problem proven unsolvable", "goal can be simplified to false")
_STEP = re.compile(r"^(?:step)? *[0-9]+: (.*)$", re.MULTILINE)


def find_binary(option: str | None) -> str | None:
    """The program's absolute path, or None for the built-in search."""
    named = option or os.environ.get("SSPLAN_FF")
    if named == BUILT_IN:
        return None
    found = shutil.which(os.path.expanduser(named or "ff"))  # noqa: PTH111 (Path would drop a leading ./)
    if found is None and named:
        origin = "the option 'binary'" if option else "SSPLAN_FF"
        raise UsageError(f"{origin} names the FF program '{named}', which is missing or not executable")
    return found and str(Path(found).absolute())


def read_steps(output: str) -> list[str] | None:
    """The steps of the plan that FF printed, in lower case, or None if it says that there is none."""
    text = output.lower()
    if _PLAN_FOLLOWS in text:
        steps = [" ".join(step.split()) for step in _STEP.findall(text.partition(_PLAN_FOLLOWS)[2])]
        return [step for step in steps if step != "reach-goal"]  # FF's own, for a disjunctive goal
    if _EMPTY_PLAN in text:
        return []
    if any(phrase in text for phrase in _NO_PLAN):
        return None
    last_line = output.strip().rpartition("\n")[2]
    raise NoAnswer(
        f"its last line was {last_line[:_SHOWN_CHARACTERS]!r}" if last_line else "it printed nothing"
    )


class ExternalFF:
    """A `Planner` that keeps its files in `folder`.

    FF and Metric-FF each refuse the other's call, so Metric-FF's is tried when FF's gets no answer.
    """

    def __init__(self, binary: str, task: GroundTask, folder: Path, timeout: float, monitor: Monitor) -> None:
        self._binary, self._folder, self._timeout, self._monitor = binary, folder, timeout, monitor
        self._task = task
        self._is_metric_ff = False
        self._writer: Writer | None = None

    @cached_property
    def _determinisation(self) -> Determinisation:
        return Determinisation(self._task, self._monitor)

    def plan(self, facts: Ints) -> Plan | None:
        start = self._determinisation.extend(facts)
        try:
            operators = self._ask_either(start)
        except TimeoutError:
            raise NoAnswer(f"it took more than {self._timeout:g} s") from None
        except OSError as error:
            raise NoAnswer(f"it could not be run: {error.strerror}") from None
        return None if operators is None else self._determinisation.replay(start, operators)

    def _ask_either(self, start: list[int]) -> list[Operator] | None:
        try:
            return self._ask(start)
        except NoAnswer:
            if not self._is_metric_ff:
                self._is_metric_ff, self._writer = True, None
                with suppress(NoAnswer):
                    return self._ask(start)
                self._is_metric_ff, self._writer = False, None
            raise

    def _ask(self, start: list[int]) -> list[Operator] | None:
        if self._writer is None:
            self._writer = Writer(self._determinisation, self._monitor, few_predicates=self._is_metric_ff)
            (self._folder / "domain.pddl").write_text(self._writer.domain())
        (self._folder / "problem.pddl").write_text(self._writer.problem(start))
        output = bytearray()

        def consume(block: bytes) -> None:
            output.extend(block)
            if len(output) > _MOST_OUTPUT_BYTES:
                raise NoAnswer("it printed without end")

        command = [self._binary, "-o", "domain.pddl", "-f", "problem.pddl"]
        command += _STANDARD_SEARCH if self._is_metric_ff else ()
        code = run_child(command, consume, self._monitor, folder=self._folder, timeout=self._timeout)
        if code < 0:
            raise NoAnswer(f"it was ended by signal {-code}")
        steps = read_steps(output.decode(errors="replace"))
        return None if steps is None else list(map(self._writer.operator, steps))
