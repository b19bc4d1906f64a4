"""The user's terms as functions of an SSP. `Objective` and `Wrapper` are the contracts behind them."""

from typing import Any

from ssplan._run.answer import with_answer
from ssplan._run.choices import dead_ends_for
from ssplan.objective import Objective
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.ssp import SSP
from ssplan.wrapper import unwrapped as undiscounted

__all__ = ["dead_ends_for", "discounted", "inward", "outward", "undiscounted", "with_answer"]


def discounted(ssp: SSP, settings: Settings) -> SSP:
    """The SSP inside the wrappers that the settings ask for."""
    return Run(settings).wrap(ssp)


def outward(ssp: SSP, cost: Any) -> Any:
    """A cost of this SSP, or an array of them, in the user's terms."""
    return Objective(name="").for_model(ssp).to_user(cost)


def inward(ssp: SSP, value: float) -> float:
    return Objective(name="").for_model(ssp).from_user(value)
