"""The toolkit. The names below are promised to outside plugins, and are imported when first used.

docs/reference/toolkit.md describes them. The rest of this package is private, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssplan.plugins.shared.search.backups import sweep as sweep
    from ssplan.plugins.shared.search.envelope import components as components
    from ssplan.plugins.shared.search.evaluation import evaluate_policy as evaluate_policy
    from ssplan.plugins.shared.search.explored import iterate_policy as iterate_policy
    from ssplan.plugins.shared.search.explored import mark_dead_ends as mark_dead_ends
else:
    _HOMES = {
        "components": "search.envelope",
        "evaluate_policy": "search.evaluation",
        "iterate_policy": "search.explored",
        "mark_dead_ends": "search.explored",
        "sweep": "search.backups",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
