"""Finds the plugins that work on policies and results. `ssplan.policy.analysis` has their contracts."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ssplan._defaults import DEFAULTS


def analyse(role: str, target: object) -> Any:
    return _factory(DEFAULTS[f"analysis {role}"])(target, None)


@cache
def _factory(name: str) -> Callable[[Any, Any], Any]:
    from ssplan.registry import Registry

    return Registry().find("analysis", name).plugin.factory
