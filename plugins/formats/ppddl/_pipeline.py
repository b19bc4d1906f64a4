"""The stages from PPDDL text to a ground task."""

from ssplan.plugins.formats.ppddl._costs import check_costs
from ssplan.plugins.formats.ppddl._ground import ground
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl._reader import read_model
from ssplan.source import Source
from ssplan.task import GroundTask


def translate(source: Source, limits: Limits) -> GroundTask:
    model = read_model(source, limits)
    task, _, names = ground(model, limits, source.monitor)
    return check_costs(task, model, names, source.monitor)
