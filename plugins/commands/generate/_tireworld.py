"""Triangle Tire World (Little and Thiébaux, 2007), with the head start of Schmalz and Trevizan (2024).

Location `l-R-C` is place C of row R. Row 1 is the short, unsafe road from corner A (`l-1-1`) to the goal,
and each further row is one place shorter, up to corner B (`l-(2N+1)-1`).
"""

from collections.abc import Iterator
from typing import Final

Place = tuple[int, int]

DOMAIN: Final = """\
; Triangle Tire World, after Little and Thiebaux (2007). Every action costs 1.
(define (domain triangle-tire)
  (:requirements :strips :typing :probabilistic-effects)
  (:types location)
  (:predicates
    (vehicle-at ?place - location)
    (spare-in ?place - location)
    (road ?here ?there - location)
    (not-flattire)
    (hasspare))

  (:action move-car
    :parameters (?here ?there - location)
    :precondition (and (not-flattire) (vehicle-at ?here) (road ?here ?there))
    :effect (and (not (vehicle-at ?here)) (vehicle-at ?there) (probabilistic 1/2 (not (not-flattire)))))

  (:action loadtire
    :parameters (?place - location)
    :precondition (and (spare-in ?place) (vehicle-at ?place))
    :effect (and (not (spare-in ?place)) (hasspare)))

  (:action changetire
    :parameters ()
    :precondition (hasspare)
    :effect (and (not-flattire) (not (hasspare)))))
"""


def problem(size: int, head_start: int) -> str:
    """The car starts `head_start` places along the edge from A to B."""
    rows = 2 * size + 1
    places = [(row, column) for row in range(1, rows + 1) for column in range(1, rows - row + 2)]
    facts = [f"(vehicle-at {_name((head_start + 1, 1))})", "(not-flattire)"]
    facts += [f"(road {_name(here)} {_name(there)})" for here, there in _roads(size)]
    facts += [f"(spare-in {_name(place)})" for place in places if _has_spare(place, rows)]
    indent = "\n    "
    return (
        f"(define (problem triangle-tire-{size}-{head_start})\n"
        "  (:domain triangle-tire)\n"
        f"  (:objects{indent}{indent.join(map(_name, places))} - location)\n"
        f"  (:init{indent}{indent.join(facts)})\n"
        f"  (:goal (vehicle-at {_name((1, rows))})))\n"
    )


def _roads(size: int) -> Iterator[tuple[Place, Place]]:
    """The map is tiled with copies of the map of size 1, which meet at their corners."""
    for level in range(size):
        for tile in range(size - level):
            row, column = 2 * level + 1, 2 * tile + 1
            a, middle, c = (row, column), (row, column + 1), (row, column + 2)
            left, right, b = (row + 1, column), (row + 1, column + 1), (row + 2, column)
            yield from [(a, middle), (middle, c), (left, middle), (middle, right)]
            yield from [(a, left), (left, b), (b, right), (right, c)]


def _has_spare(place: Place, rows: int) -> bool:
    row, column = place
    return row % 2 == 0 or (row > 1 and column in (1, rows - row + 1))


def _name(place: Place) -> str:
    return f"l-{place[0]}-{place[1]}"
