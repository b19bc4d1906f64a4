"""`ssplan evaluate`."""

from typing import Any

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands._policies import load, policy_command
from ssplan.plugins.commands._running import publish, supervised, table
from ssplan.plugins.commands.invocation import Invocation
from ssplan.result import EXIT_CODES


def _evaluate(invocation: Invocation, /, as_json: bool, **values: Any) -> int:
    """Checks a policy and computes its expected cost and goal probability.

    The policy must have a rule for every state that it reaches, and name only applicable actions.
    One that can loop forever is 'improper', with exit code 12.
    """
    with supervised(invocation) as monitor:
        from ssplan.plugins.commands._fixed_policy import worth

        run, policy = load(invocation, values, monitor)
        monitor.enter("check")
        found = worth(policy, run)
    status = "valid" if found.looping_state is None else "improper"
    settings = {name: getattr(policy, name) for name in ("dead_ends", "penalty", "costs", "discount")}
    result = {"status": status, **found._asdict(), "states": len(policy), **settings}
    rows = [
        (
            "Status",
            status if status == "valid" else f"improper: it can loop forever from {found.looping_state}",
        ),
        ("Value", found.value),
        ("Goal probability", found.goal_probability),
        ("States reached", f"{len(policy):,}"),
        ("Dead ends", f"penalty {policy.penalty:g}" if policy.dead_ends == "penalty" else policy.dead_ends),
        ("Costs", policy.costs),
    ]
    publish(invocation, result, as_json, lambda: table(rows))
    return EXIT_CODES.get(status, 0)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Check a policy file, and compute its value."
    return [Plugin("command", "evaluate", lambda *_: policy_command(_evaluate), summary)]
