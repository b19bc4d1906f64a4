"""Joins a policy file to its model.

The rules are followed in a reduced task only where that is exact: it must have every atom that they look at
and every action that they take. A run there has the costs and probabilities of the user's task, and
exponentially fewer states may do. Otherwise reductions are switched off until the rules fit.
"""

from typing import Any

from ssplan import log
from ssplan._analyses import analyse
from ssplan._defaults import DEFAULTS, POLICY_REDUCTIONS
from ssplan.errors import InputError, Revised
from ssplan.policy import Policy
from ssplan.policy._matching import Forgotten, Undecidable, follow
from ssplan.policy._origin import changes_runs, countdown_of, recorded_settings, stage_of
from ssplan.policy._reader import PolicyFile
from ssplan.policy.analysis import Evaluation
from ssplan.run import Model, Run
from ssplan.wrapper import unwrapped


def load(file: PolicyFile, run: Run, model: Model | None = None) -> Policy:
    """The file's policy on the run's model, which this reads."""
    try:
        rows = _follow_on_smallest(file, run, model)
    except Revised as revised:
        rows = _follow_on_smallest(file, run, revised.read())
    return on_model(rows, run, file.name)


def evaluate(policy: Policy, run: Run) -> Evaluation:
    """What a policy that was loaded in this run is worth there. It must give up only where the run may."""
    found: Evaluation = analyse("that evaluates", run)(policy)
    return found


def on_model(rows: dict[str, Any], run: Run, name: str) -> Policy:
    """The policy with these rows, on the model that the run has read."""
    ssp, transform = stage_of(run.ssp), run.transform()
    task = unwrapped(ssp).task
    policy = Policy(
        **rows,
        ssp=ssp,
        countdown=countdown_of(run.ssp),
        objective=transform.objective(),
        payoff=transform.payoff(),
        dead_ends=run.settings.dead_ends.name,
        penalty=run.settings.penalty,
        costs=task.cost_convention if task else None,
        discount=run.settings.discount,
        settings=recorded_settings(run.settings),
        is_wrapped=changes_runs(run.ssp, ssp),
    )
    if policy.discount is not None:
        for state in policy.rules().states_giving_up():
            if ssp.transitions(state):
                raise InputError(f"{name}: a discounted run cannot give up, as in {ssp.describe(state)}")
    return policy


def _follow_on_smallest(file: PolicyFile, run: Run, model: Model | None) -> dict[str, Any]:
    asked, forgetting = run.settings.reductions, {DEFAULTS["reduction for forgettable"]}
    names = {name for name in POLICY_REDUCTIONS if asked is None or name in (each.name for each in asked)}
    while True:
        run.choose(reductions=sorted(names) or "none")
        ssp = stage_of(run.read(model, prune=bool(names), restate=False))
        run.choose(reductions=asked)
        try:
            return follow(file, ssp, run.monitor, not names, countdown_of(run.ssp))
        except (Undecidable, InputError) as misfit:
            if ssp.task is None or not names:
                raise
            log.debug(f"the policy does not fit the task as reduced by {', '.join(sorted(names))}")
            if isinstance(misfit, Forgotten) and names & forgetting:
                names -= forgetting
            else:
                names &= forgetting if names.intersection(ssp.task.reductions) - forgetting else set()
