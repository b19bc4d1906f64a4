import random

from generated.ppddl_families import FAMILIES, Draft
from ground_tasks import REGISTRY

from ssplan.plugins.formats.ppddl.grounding import grounder
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source


def summary(text):
    task = Run(Settings(costs="total-cost"), REGISTRY).read(Source(problem=text)).task
    return list(task.atoms), list(task.action_names), task.preconditions.items.tolist(), task.reductions


def test_listing_all_bindings_ends_in_the_task_that_clingo_gives(monkeypatch):
    listed, enumerated = [], grounder.enumerated
    for seed, family in enumerate(FAMILIES * 2):
        draft = Draft(random.Random(seed))
        family(draft, 2)
        draft.garnish()
        text = draft.text()
        monkeypatch.setattr(grounder, "enumerated", lambda *_: None)
        expected = summary(text)
        monkeypatch.setattr(
            grounder, "enumerated", lambda *given: listed.append(enumerated(*given)) or listed[-1]
        )
        assert summary(text) == expected, seed
    assert sum(map(bool, listed)) > len(FAMILIES)
