"""Damages valid models at random. Any error but a message for the user is a finding.

`cd tests; PYTHONPATH=. python plugins/formats/automata/test_fuzzing.py 1000 9000` tries further seeds.
"""

import json
import random
import re
import sys

import pytest
from command_line import ROOT
from generated.automata_families import Draft, prism_property

from ssplan.errors import InputError, UnsupportedError, UsageError
from ssplan.registry import Registry
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source
from ssplan.wrapper import unwrapped

PROTOCOL = (ROOT / "examples/protocol/protocol.prism").read_text().replace("FRAMES;", "FRAMES = 2;", 1)
PROTOCOL += "module copy = link [noisy = windy, loud = gust] endmodule\n"
WORDS = """( ) [ ] { } ; : , ' " = -> .. ? + - / ^ ! & <= 0 -1 0.5 1e308 1e-320 99999999999 true
min mod( log( func( module endmodule init endinit rewards const formula label global bool dtmc
"init" "deadlock" F U C P R T filter( /* é ²"""
VALUES = [
    None,
    True,
    0,
    -1,
    0.5,
    10**400,
    1e308,
    "",
    "r",
    "l",
    "\ud800",
    [],
    [None],
    [[]],
    {},
    {"op": "¬"},
    {"op": []},
]
VALUES += [
    {"op": "call"},
    {"op": "deadlock"},
    {"constant": "e"},
    {"op": "%", "left": 1, "right": 0},
    {"exp": 1},
]
REGISTRY = Registry()


def damaged_text(text, source):
    words = re.findall(r'\w+|"\w*"|->|\.\.|[<>!]=|=>|\S|\n', re.sub("//.*", "", text).replace("0.", "1/1"))
    for _ in range(source.choice([1, 1, 2])):
        at, new = (
            source.randrange(len(words)),
            source.choice([*WORDS.split(), *source.sample(words, min(9, len(words)))]),
        )
        words[at : at + source.choice([0, 1, 1, 3, 999])] = [new] * source.choice([0, 1, 1]) or [" "]
    return " ".join(words) + "\n"


def damaged_json(text, source):
    document = json.loads(text)
    slots, pending = [], [(document, 0)]
    while pending:
        owner, depth = pending.pop()
        for key in owner if isinstance(owner, dict) else range(len(owner)):
            slots.append((owner, key, depth))
            pending += [(owner[key], depth + 1)] * isinstance(owner[key], dict | list)
    level = source.choice(sorted({depth for _, _, depth in slots}))
    owner, key, _ = source.choice([slot for slot in slots if slot[2] == level])
    other, its_key, _ = source.choice(slots)
    owner[key] = json.loads(json.dumps(source.choice([*VALUES, *[other[its_key]] * 8])))
    if source.random() < 0.15:
        del owner[key]
    return json.dumps(document) + "\n"


def attempt(seed):
    """Returns whether the damaged model was read."""
    source, draft = random.Random(seed), Draft(seed // 8, flat=seed % 5 == 0)
    question = draft.question(source.choice(["U", "steps", "reward", "R", "C"]), draft.condition(1))
    text, settings = draft.prism(), {"format": "prism", "property": prism_property(question)}
    match seed % 4:
        case 0:
            text = damaged_text(text, source)
        case 1:
            text, settings["property"] = damaged_text(PROTOCOL, source), 'Rmin=? [F "delivered"]'
        case 2:
            settings["property"] = damaged_text(settings["property"], source)
        case 3:
            text, settings = damaged_json(draft.jani(question), source), {"format": "jani"}
    try:
        ssp = model_of(text, settings)
        ssp.tabulate(None, 2000)
        ssp.describe(0)
        ssp.grounded()
    except (InputError, UnsupportedError, UsageError):
        return False
    return True


def model_of(text, settings):
    return unwrapped(Run(Settings.of(settings, REGISTRY), REGISTRY).read(Source(problem=text)))


@pytest.mark.parametrize("kind", range(4))
def test_damaged_models_get_a_message(kind):
    assert sum(not attempt(seed) for seed in range(kind, 120, 4)) > 10


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        try:
            attempt(seed)
        except Exception as error:
            print(seed, repr(error))
