"""What is behind `ssplan.Controller`. See docs/guides/deploy.md."""

from typing import TYPE_CHECKING, Any

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin

if TYPE_CHECKING:
    from ssplan.control import Preparation


def _build(preparation: "Preparation", _options: None) -> Any:
    from ssplan.plugins.analyses.control._control import Control

    return Control(preparation)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("analysis", "feedback", _build, "Acts in any state, and searches on from it if need be.")]
