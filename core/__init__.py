"""A fast optimal planner for stochastic shortest path problems.

The names below are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssplan._api import evaluate as evaluate
    from ssplan._api import load_policy as load_policy
    from ssplan._api import solve as solve
    from ssplan._api import tradeoff as tradeoff
    from ssplan.check import Check as Check
    from ssplan.context import Context as Context
    from ssplan.control import Controller as Controller
    from ssplan.control import rounds as rounds
    from ssplan.driver import Driver as Driver
    from ssplan.errors import InputError as InputError
    from ssplan.errors import PenaltyWarning as PenaltyWarning
    from ssplan.errors import PluginError as PluginError
    from ssplan.errors import SsplanError as SsplanError
    from ssplan.errors import UnsupportedError as UnsupportedError
    from ssplan.errors import UsageError as UsageError
    from ssplan.expansion import Expansion as Expansion
    from ssplan.heuristic import Heuristic as Heuristic
    from ssplan.hooks import hookimpl as hookimpl
    from ssplan.models import Matrices as Matrices
    from ssplan.models import Model as Model
    from ssplan.objective import Objective as Objective
    from ssplan.plugin import EVERY_OBJECTIVE as EVERY_OBJECTIVE
    from ssplan.plugin import Plugin as Plugin
    from ssplan.plugin import Setting as Setting
    from ssplan.plugin import option as option
    from ssplan.policy import Policy as Policy
    from ssplan.reduction import Reduction as Reduction
    from ssplan.result import Result as Result
    from ssplan.solver import Solver as Solver
    from ssplan.space import SearchSpace as SearchSpace
    from ssplan.ssp import SSP as SSP
    from ssplan.transform import Transform as Transform
    from ssplan.wrapper import Wrapper as Wrapper

    __version__: str
else:
    _NAMES = {
        "_api": "evaluate load_policy solve tradeoff",
        "check": "Check",
        "context": "Context",
        "control": "Controller rounds",
        "driver": "Driver",
        "errors": "InputError PenaltyWarning PluginError SsplanError UnsupportedError UsageError",
        "expansion": "Expansion",
        "heuristic": "Heuristic",
        "hooks": "hookimpl",
        "models": "Matrices Model",
        "objective": "Objective",
        "plugin": "EVERY_OBJECTIVE Plugin Setting option",
        "policy": "Policy",
        "reduction": "Reduction",
        "result": "Result",
        "solver": "Solver",
        "space": "SearchSpace",
        "ssp": "SSP",
        "transform": "Transform",
        "wrapper": "Wrapper",
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name == "__version__":
            return import_module("ssplan._system.distributions").installed_version("ssplan")
        if name in ("log", "testing"):
            return import_module(f"ssplan.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'ssplan' has no attribute '{name}'")
        return getattr(import_module(f"ssplan.{_HOMES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]
