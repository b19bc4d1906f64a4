"""Says why a policy does what it does: the Q-value of each action in a state."""

from collections.abc import Callable
from typing import Any

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.policy import Policy


def _build(policy: Policy, _options: None) -> Callable[..., Any]:
    from ssplan.plugins.analyses.explanation._lookahead import Lookahead

    return Lookahead(policy).explain


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("analysis", "explanation", _build, "Each action's Q-value in a state of a policy.")]
