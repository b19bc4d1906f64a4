"""Grounds a lifted task, with one binary variable for each atom."""

import sys
from collections import defaultdict

import numpy as np

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.action_names import ActionNames
from ssplan.plugins.formats.ppddl.grounding.instantiation import Instantiator
from ssplan.plugins.formats.ppddl.grounding.reachability import reachable
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    EQUALITY,
    Atom,
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Probabilistic,
)
from ssplan.plugins.formats.ppddl.parsing.syntax import error
from ssplan.plugins.shared.task.assembler import Assembler
from ssplan.task import GroundTask, Ints

_BLOCK_ROWS = 1 << 14


def ground(
    lifted: LiftedTask, limits: Limits, monitor: Monitor
) -> tuple[GroundTask, list[Atom], ActionNames]:
    """The task, whose costs are not checked yet, each variable's atom, and the task's action names."""
    atoms, bindings = reachable(lifted, limits, monitor)
    initial_states, initial_probabilities = _InitialStates(lifted, atoms, limits, monitor).enumerate()

    assembler = Assembler(np.arange(2 * len(atoms), dtype=np.int32) // 2)
    instantiator = Instantiator(lifted, atoms, assembler, limits, monitor)
    instantiator.set_goal(lifted.goal)
    origin = 0
    for schema, each in zip(lifted.schemas, bindings, strict=True):
        if each.count:
            starts = range(0, each.count, _BLOCK_ROWS)
            blocks = (each.rows(start, min(start + _BLOCK_ROWS, each.count)) for start in starts)
            instantiator.add_actions(schema, blocks, origin)
            origin += each.count
    origins, arrays = assembler.arrays()

    names = ActionNames(lifted.objects, bindings, origins)
    atom_names: list[str | None] = []
    for atom in atoms:
        monitor.poll()
        atom_names += (None, lifted.atom_name(atom))
    static = (atom for atom in lifted.certain_atoms if atom[0] != EQUALITY and atom[0] not in lifted.fluents)
    task = GroundTask(
        name=lifted.name,
        variable_starts=np.arange(0, 2 * len(atoms) + 1, 2),
        atoms=atom_names,
        static_atoms=[lifted.atom_name(atom) for atom in sorted(static)],
        initial_states=initial_states,
        initial_probabilities=initial_probabilities,
        action_names=names,
        cost_convention=lifted.cost_convention,
        max_outcomes=limits.max_outcomes,
        **arrays,
    )
    return task, atoms, names


class _InitialStates:
    """Multiplies out the draws of `:init`. An outcome has a bit for each uncertain atom."""

    def __init__(self, lifted: LiftedTask, atoms: list[Atom], limits: Limits, monitor: Monitor) -> None:
        self._lifted, self._atoms, self._limits, self._monitor = lifted, atoms, limits, monitor
        self._bits: dict[Atom, int] = {}

    def enumerate(self) -> tuple[Ints, list[float]]:
        outcomes = self._outcomes(Junction(False, [*self._lifted.initial_draws]))
        certain = [atom in self._lifted.certain_atoms for atom in self._atoms]
        states = np.tile(
            np.arange(0, 2 * len(certain), 2, dtype=np.int32) + np.array(certain, bool), (len(outcomes), 1)
        )
        width = len(self._bits) // 8 + 1
        packed = np.frombuffer(b"".join(outcome.to_bytes(width, "little") for outcome in outcomes), np.uint8)
        for variable, atom in enumerate(self._atoms if self._bits else ()):
            self._monitor.poll()
            if atom in self._bits:
                byte, bit = divmod(self._bits[atom], 8)
                states[:, variable] += packed[byte::width] >> bit & 1
        return states, list(outcomes.values())

    def _outcomes(self, effect: Formula) -> dict[int, float]:
        if isinstance(effect, Literal):
            atom = (effect.predicate, *effect.terms)
            if atom in self._lifted.certain_atoms:
                return {0: 1.0}
            return {1 << self._bits.setdefault(atom, len(self._bits)): 1.0}
        outcomes: dict[int, float] = defaultdict(float)
        if isinstance(effect, Probabilistic):
            for probability, branch in effect.branches:
                self._mix_in(outcomes, self._outcomes(branch), 0, probability)
            return outcomes
        assert isinstance(effect, Junction)
        outcomes[0] = 1.0
        for part in effect.parts:
            earlier, outcomes = outcomes, defaultdict(float)
            for bits, probability in self._outcomes(part).items():
                self._mix_in(outcomes, earlier, bits, probability)
        return outcomes

    def _mix_in(
        self, mixture: dict[int, float], outcomes: dict[int, float], bits: int, weight: float
    ) -> None:
        limits = self._limits
        most = min(limits.max_outcomes, limits.max_size // max(1, len(self._atoms)))
        for outcome, probability in outcomes.items():
            self._monitor.poll()
            # A product that underflows is still an initial state, which may be a dead end.
            mixture[outcome | bits] += max(weight * probability, sys.float_info.min)
            if len(mixture) > limits.max_outcomes:
                raise error(self._lifted.init_node, limits.refusal("max_outcomes", ":init has", "outcomes"))
            if len(mixture) > most:
                raise error(
                    self._lifted.init_node, limits.refusal("max_size", "the initial states have", "parts")
                )
