"""The options of both FF expansions."""

import attrs
from attrs.validators import ge, gt

from ssplan.plugin import option


@attrs.frozen(kw_only=True)
class Options:
    binary: str | None = option(
        None, "The FF program, or 'built-in'. By default SSPLAN_FF, then ff on the PATH, then the built-in."
    )
    timeout: float = option(10.0, "The seconds that one call of the FF program may take.", gt(0))
    states: int = option(50_000, "How many states one built-in search may expand.", ge(1))
