"""A policy as a mapping. It is stored for the states that the search saw, and lifted on demand."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import attrs
import numpy as np

from ssplan.errors import PluginError
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.objective import Objective
from ssplan.policy._labels import AtomIndex
from ssplan.reduction import Lifter
from ssplan.ssp import SSP
from ssplan.task import Floats, GroundTask, Ints


class Step(NamedTuple):
    """What a policy does in a state: an action of the SSP, its cost there, and `(successor, probability)`."""

    action: int
    cost: float
    outcomes: list[tuple[int, float]]


def step_of(ssp: SSP, state: int, action: int) -> Step | None:
    return next((Step(*entry) for entry in ssp.transitions(state) if entry[0] == action), None)


@attrs.frozen(eq=False, kw_only=True, slots=False, repr=False)
class Table(Mapping[Any, Any]):
    """The mapping behind `Policy`.

    Up to three SSPs are in play. `_ssp` is the search's, and numbers the stored `_states`. `ssp` also tells
    interchangeable objects apart. That of `_user_atoms` also has the atoms that reductions dropped or forgot.
    The last two are made when they are needed.
    """

    ssp: SSP
    """The SSP that numbers the states and actions."""
    states: Ints
    """The SSP's numbers of the states."""
    actions: Ints
    """The number of the action in each of `states`; -1 gives up."""
    state_values: Floats | None = None
    """The policy's value in each of `states`, unless it has not been evaluated."""
    objective: Objective
    dead_ends: str
    penalty: float
    costs: str | None
    discount: float | None = None

    def __attrs_post_init__(self) -> None:
        if isinstance(self._ssp, GroundSSP):
            self._ssp.leave_run()

    # The fields as they were given. Read by their own names, they are lifted: see the end of this file.
    @property
    def _ssp(self) -> SSP:
        return cast(SSP, vars(self)["ssp"])

    @property
    def _states(self) -> Ints:
        return cast(Ints, vars(self)["states"])

    @property
    def _actions(self) -> Ints:
        return cast(Ints, vars(self)["actions"])

    @property
    def _state_values(self) -> Floats | None:
        return cast("Floats | None", vars(self)["state_values"])

    def __getitem__(self, state: Any) -> Any:
        action = self._look_up(state)[1]
        return None if action < 0 else self.ssp.action_label(action)

    def __iter__(self) -> Iterator[Hashable]:
        return map(self._label, self.states.tolist())

    def __len__(self) -> int:
        return len(self.states)

    def __bool__(self) -> bool:
        return len(self._states) > 0

    def __repr__(self) -> str:
        folded = isinstance(self._ssp, GroundSSP) and self._ssp.folded
        return f"<Policy for {len(self._states):,} states{', and their renamings' if folded else ''}>"

    def __getstate__(self) -> dict[str, Any]:
        fields = {name: vars(self)[name] for name in attrs.fields_dict(Table)}
        # A restriction belongs to the search.
        return fields | {"objective": attrs.evolve(self.objective, restriction=None)}

    def action(self, state: Any) -> Any:
        """The same as `policy[state]`. A goal, or a state that the policy never reaches, is a `KeyError`."""
        return self[state]

    def value(self, state: Any) -> float:
        """What following the policy from this state costs, or earns."""
        return float(self._evaluated()[self._look_up(state)[0]])

    def step(self, state: int) -> Step | None:
        """What the policy does in the SSP's state of this number; None if it gives up."""
        return step_of(self.ssp, state, self._rule(state)[1])

    def lifted(self, monitor: Monitor | None = None) -> Self:
        """The policy written out for each renaming of interchangeable objects that it reaches.

        Those can be exponentially many. Only `len`, iteration, the arrays and the file need them.
        """
        if self._lifter is None:
            return self
        if "_lifted" not in vars(self):
            states, actions, places = self._lifter.table(monitor or Monitor())
            values = None if self._state_values is None else self._state_values[places]
            vars(self)["_lifted"] = attrs.evolve(self, states=states, actions=actions, state_values=values)
        lifted: Self = vars(self)["_lifted"]
        return lifted

    @cached_property
    def _lifter(self) -> Lifter | None:
        return self._ssp.lifter(self._states, self._actions) if isinstance(self._ssp, GroundSSP) else None

    @cached_property
    def _places(self) -> Ints:
        places = np.full(self._states.max(initial=-1) + 1, -1, np.int32)
        places[self._states] = np.arange(len(self._states))
        return places

    @cached_property
    def _atoms(self) -> AtomIndex | None:
        return AtomIndex(self.ssp) if isinstance(self.ssp, GroundSSP) else None

    @property
    def _hides_atoms(self) -> bool:
        """Whether a stored state may stand for several of the user's."""
        ssp = self._ssp
        if not isinstance(ssp, GroundSSP):
            return False
        return ssp.original is not None or bool(ssp.task.canonicalisers) or ssp.task.forgettable is not None

    def _user_atoms(self, monitor: Monitor | None = None) -> AtomIndex:
        assert isinstance(self._ssp, GroundSSP)
        if "_unreduced" not in vars(self):
            task = self._ssp.original or self._ssp.task
            task = task if isinstance(task, GroundTask) else task(monitor or Monitor())
            task = attrs.evolve(task, forgettable=None, interchangeable=(), canonicalisers=())
            vars(self)["_unreduced"] = AtomIndex(GroundSSP(task))
        atoms: AtomIndex = vars(self)["_unreduced"]
        return atoms

    def _label(self, state: int) -> Hashable:
        return self.ssp.state_label(state) if self._atoms is None else self._atoms.label(state)

    def _evaluated(self) -> Floats:
        if self._state_values is None:
            raise TypeError("a policy that was read from a file has no values")
        return self._state_values

    def _rule(self, state: Any) -> tuple[int, int]:
        """For a state of `ssp`: the place in `_states` of the one that stands for it, and its action."""
        stored = state
        if self._lifter is not None and state is not None:
            assert isinstance(self._ssp, GroundSSP)
            stored = self._ssp.state_of(self._lifter.ssp.state_facts(state), create=False)
        known = isinstance(stored, int | np.integer) and 0 <= stored < len(self._places)
        if not known or (place := int(self._places[stored])) < 0:
            raise KeyError(state)
        return place, int(self._actions[place]) if self._lifter is None else self._lifter.action(state)

    def _user_rule(self, state: int) -> tuple[int, int]:
        """The same for a state, and with an action, of the user's task."""
        user, atoms = self._user_atoms(), self._atoms
        assert atoms is not None
        if atoms.ssp.original is None:
            return self._rule(atoms.ssp.state_of(user.ssp.state_facts(state)))
        place, action = self._rule(atoms.state(user.ssp.state_label(state), create=True))
        own = -1 if action < 0 else user.action(state, atoms.ssp.action_label(action))
        if own is None:
            name = atoms.ssp.action_label(action)
            raise PluginError(f"a reduction has made {name} applicable in {user.ssp.describe(state)}")
        return place, own

    def _look_up(self, label: Any) -> tuple[int, int]:
        """The same for a state in the user's terms."""
        try:
            if self._atoms is None:
                return self._rule(self.ssp.state_number(label))
            atoms = self._atoms.spelt(label)
            return self._rule(self._atoms.state(atoms, create=self._lifter is not None))
        except KeyError:
            raise KeyError(label) from None


def _lifting(field: str) -> property:
    def read(policy: Table) -> Any:
        if field == "ssp" and policy._lifter is not None:
            return policy._lifter.ssp
        return vars(policy.lifted())[field]

    return property(read)


# They stay attrs fields, so that `attrs.evolve` sees the same four that its caller does.
for _field in ("ssp", "states", "actions", "state_values"):
    setattr(Table, _field, _lifting(_field))
