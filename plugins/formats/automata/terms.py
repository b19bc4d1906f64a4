"""States, actions and errors in the model's own terms."""

import struct
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import attrs

from ssplan.errors import InputError, suggestion
from ssplan.plugins.formats.automata.limits import Limits
from ssplan.plugins.formats.automata.network import Sync, Transient, Variable
from ssplan.policy import Valuation

_DEFERRED = "(reward due)"
_OWN_ACTIONS = {-1: "(deadlock)", -2: "(earn the reward)"}
# By `Failure`.
_FAILURES = {
    1: "a modulo has the divisor 0, or an operand that is no integer",
    2: "a power of integers has a negative exponent",
    3: "an integer is undefined, or past the limit of 2^53",
    4: "the locations of two automata both give a value to one transient variable",
}


class _NoStateError(InputError, KeyError):
    """To a policy, which is a mapping, it is a missing key."""

    __str__ = Exception.__str__


@attrs.frozen(kw_only=True, eq=False)
class Terms:
    """Syncs and edges have the numbers that the generator knows them by."""

    name: str
    limits: Limits
    variables: Sequence[Variable]
    places: Sequence[tuple[int, int]]
    """Each variable's word and shift."""
    width: int
    defers: bool
    transients: Sequence[Transient]
    syncs: Sequence[Sync]
    edge_names: Sequence[str]
    edge_places: Sequence[str]
    reward_names: tuple[str, ...]

    def offsets(self, words: Sequence[int]) -> list[int]:
        """How far each variable is above its least value."""
        return [
            words[word] >> shift & (1 << (variable.upper - variable.lower).bit_length()) - 1
            for variable, (word, shift) in zip(self.variables, self.places, strict=True)
        ]

    def valuation(self, words: Sequence[int]) -> Valuation:
        values: dict[str, Any] = {}
        for variable, offset in zip(self.variables, self.offsets(words), strict=True):
            names = variable.value_names
            values[variable.name] = names[offset] if names else variable.lower + offset
        if self.defers:
            values[_DEFERRED] = struct.unpack("d", struct.pack("Q", words[-1]))[0] or 0
        return Valuation(values)

    def pack(self, values: object) -> list[int]:
        """The inverse of `valuation`, for what a user gives."""
        if not isinstance(values, Mapping):
            raise _NoStateError(
                f"a state of this model maps its variables to values, and {values!r:.80} does not"
            )
        known = dict.fromkeys([variable.name for variable in self.variables] + [_DEFERRED] * self.defers)
        for name in values:
            if name not in known:
                raise _NoStateError(f"the model has no variable {name!r:.80}.{suggestion(str(name), known)}")
        words = [0] * self.width
        for variable, (word, shift) in zip(self.variables, self.places, strict=True):
            if variable.name not in values:
                raise _NoStateError(f"the state has no value for {variable.name}")
            words[word] |= _offset(variable, values[variable.name]) << shift
        if due := values.get(_DEFERRED):
            if not isinstance(due, int | float) or not 0 < due < 1e300:
                raise _NoStateError(f"{_DEFERRED} must be a positive number")
            words[-1] = struct.unpack("Q", struct.pack("d", due))[0]
        return words

    def action(self, firing: Sequence[int]) -> str:
        """As in `[send] sender:12, channel:30`. A chain's one action lists all that is enabled."""
        if firing[0] < 0:
            return _OWN_ACTIONS[firing[0]]
        parts, start = [], 0
        while start < len(firing):
            sync = self.syncs[firing[start]]
            edges = firing[start + 1 : (start := start + 1 + len(sync.participants))]
            parts.append(f"[{sync.label or ''}] {', '.join(self.edge_names[edge] for edge in edges)}")
        return " + ".join(parts)

    def error(self, fault: str, words: Sequence[int], edge: int, subject: int, value: float) -> InputError:
        """What the generator raises. `edge` is -1 outside any edge; `subject` depends on the fault."""
        place = self.edge_places[edge] if edge >= 0 else f"{self.name}, the property or a state reward"
        cause = self._cause(fault, subject, f"{value:.15g}")
        return InputError(f"{place}: in the state ({self.valuation(words)}), {cause.removesuffix('.')}.")

    def _cause(self, fault: str, subject: int, value: str) -> str:
        match fault:
            case "undefined":
                return _FAILURES[subject]
            case "probability":
                return f"a probability is {value}"
            case "sum":
                return f"the probabilities sum to {value}, not 1"
            case "outcomes":
                return self.limits.refusal("max_outcomes", "the actions have", "outcomes")
            case "reward":
                name = self.reward_names[subject]
                return f"the reward '{name}' is {value}, but must be a finite number that is not negative"
            case "range" | "transient range":
                it = self.variables[subject] if fault == "range" else self.transients[subject]
                return f"{it.name} would become {value}, which is outside its range [{it.lower}..{it.upper}]"
            case "transient clash":
                return f"two edges that fire together both assign {self.transients[subject].name}"
        name = next(
            variable.name
            for variable, (word, shift) in zip(self.variables, self.places, strict=True)
            if 0 <= subject - 64 * word - shift < (variable.upper - variable.lower).bit_length()
        )
        return f"two commands that fire together give {name} different values"


def _offset(variable: Variable, value: Any) -> int:
    if isinstance(value, Integral | str) or hasattr(value, "item"):
        if value in variable.value_names:
            return variable.value_names.index(value)
        if (
            not variable.value_names
            and isinstance(value, Integral)
            and variable.lower <= int(value) <= variable.upper
        ):
            return int(value) - variable.lower
    allowed = ", ".join(map(str, variable.value_names)) or f"{variable.lower} to {variable.upper}"
    raise _NoStateError(f"{variable.name} cannot be {value!r:.80}: its values are {allowed}")
