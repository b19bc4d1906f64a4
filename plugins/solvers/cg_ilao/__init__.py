"""CG-iLAO* (Schmalz and Trevizan, 2026), as published and in ssplan's eager form."""

import attrs

from ssplan.errors import UsageError
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.solvers._accelerations import EnvelopeOptions, is_on
from ssplan.solver import Solver
from ssplan.space import SearchSpace


@attrs.frozen(eq=False, repr=False, slots=False)
class Options(EnvelopeOptions):
    eager: bool | None = option(
        None,
        "Run Eager CG-iLAO*, which repairs a constraint before it is violated, or else the published one.",
    )
    lazy: bool | None = option(None, "Eager: make do with quick estimates until an action may be greedy.")
    dive: bool | None = option(None, "Eager: go on through the fringe when the envelope is costly to walk.")
    eta: float | None = option(
        None,
        "Published: recheck a state's constraints once its value has moved by more than this, by default "
        "epsilon. Giving it selects the published algorithm.",
        attrs.validators.optional(attrs.validators.ge(0)),
    )
    drift: bool | None = option(None, "Published: let small moves of a value add up to eta.")


_ONLY_EAGER, _ONLY_PUBLISHED = ("monotone", "sticky", "labels", "lazy", "dive"), ("eta", "drift")


def _build(space: SearchSpace, options: Options) -> Solver:
    given = [name for name in _ONLY_EAGER + _ONLY_PUBLISHED if getattr(options, name) is not None]
    wanted = [name for name in given if getattr(options, name) is not False]
    eager = options.eager
    if eager is None and wanted:
        eager = wanted[0] in _ONLY_EAGER
    # The eager algorithm rests on values that never fall.
    eager = is_on(space, eager) and options.monotone is not False
    if misfits := [name for name in wanted if (name in _ONLY_EAGER) != eager]:
        raise UsageError(f"{'Eager' if eager else 'the published'} CG-iLAO* has no option '{misfits[0]}'")
    if eager:
        from ssplan.plugins.solvers.cg_ilao._eager import EagerCGILAO

        return EagerCGILAO(space, options)
    from ssplan.plugins.solvers.cg_ilao._published import CGILAO

    return CGILAO(space, options)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "iLAO* with constraint generation: leaves actions out until they are needed."
    return [Plugin("solver", "cg-ilao", _build, summary, options=Options)]
