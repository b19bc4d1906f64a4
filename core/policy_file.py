"""Reads a policy file, and joins it to its model."""

from ssplan import log
from ssplan.errors import InputError
from ssplan.policy import Policy
from ssplan.policy._matching import Undecidable, follow
from ssplan.policy._reader import PolicyFile, read_policy
from ssplan.run import Model, Run
from ssplan.wrapper import unwrapped

__all__ = ["PolicyFile", "load", "read_policy"]


def load(file: PolicyFile, run: Run, model: Model | None = None) -> Policy:
    """The file's policy on the run's model, which this reads."""
    # The reduced task can have exponentially fewer states, and serves every policy that was found on it.
    ssp = unwrapped(run.read(model))
    try:
        states, actions = follow(file, ssp, run.monitor, complete=False)
    except (Undecidable, InputError):
        if ssp.task is None:
            raise
        log.debug("the policy does not fit the reduced task; reading the whole one")
        ssp = unwrapped(run.read(model, prune=False))
        states, actions = follow(file, ssp, run.monitor, complete=True)
    policy = Policy(
        ssp=ssp,
        states=states,
        actions=actions,
        objective=run.transform().objective(),
        dead_ends=run.settings.dead_ends.name,
        penalty=run.settings.penalty,
        costs=ssp.task.cost_convention if ssp.task else None,
        discount=run.settings.discount,
    )
    if policy.discount is not None:
        for state in states[actions < 0].tolist():
            if ssp.transitions(state):
                raise InputError(f"{file.name}: a discounted run cannot give up, as in {ssp.describe(state)}")
    return policy
