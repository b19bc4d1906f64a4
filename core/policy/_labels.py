"""How states and actions are spelt in policy files, traces and drawings."""

import json
from collections.abc import Iterable
from typing import Any

from ssplan.ground import GroundSSP
from ssplan.ssp import SSP


def normalised(name: str) -> str:
    """An atom or ground action as the task spells it, whatever its case and spacing."""
    return "(" + " ".join(name.lower().replace("(", " ").replace(")", " ").split()) + ")"


def plain(label: Any) -> Any:
    """A hashable value as JSON data that is the same in every process."""
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, tuple | list):
        return [plain(item) for item in label]
    if isinstance(label, frozenset | set):
        return sorted((plain(item) for item in label), key=key)
    if isinstance(label, float) and label.is_integer():
        return int(label)
    if label is None or isinstance(label, int | str) or (isinstance(label, float) and label - label == 0):
        return label
    fields = getattr(type(label), "__match_args__", ())
    if fields:  # a dataclass or an attrs class, whose repr would list a set in any order
        return {"type": type(label).__name__} | {f".{name}": plain(getattr(label, name)) for name in fields}
    return repr(label)


def key(data: Any) -> str:
    """Equal for equal JSON data."""
    return json.dumps(data, sort_keys=True)


def state_parts(ssp: SSP, state: int) -> list[str]:
    """The atoms of a ground state, or else its label, as text."""
    label: Any = ssp.state_label(state)
    return [str(label)] if ssp.task is None else sorted(label)


class AtomIndex:
    """Finds the states of a ground task by their atoms."""

    def __init__(self, ssp: SSP) -> None:
        assert isinstance(ssp, GroundSSP)
        self._ssp = ssp
        self._facts = {atom: fact for fact, atom in enumerate(ssp.task.atoms) if atom is not None}

    def state(self, atoms: Iterable[str]) -> int | None:
        """The state in which these atoms are true, if it has been met. Irrelevant atoms are ignored."""
        if isinstance(atoms, str):
            raise TypeError(f"a state is a collection of atoms, such as [{atoms!r}]")
        task = self._ssp.task
        true = sorted({self._facts[atom] for atom in map(normalised, atoms) if atom in self._facts})
        facts = task.variable_starts[:-1].copy()
        facts[task.fact_variables[true]] = true
        if [fact for fact in facts.tolist() if task.atoms[fact] is not None] != true:
            return None
        return self._ssp.state_of(facts, create=False)
