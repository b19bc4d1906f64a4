"""Times the grounding of drones as their battery grows, and the refusal of a number without a bound."""

import re
import resource
import time
from pathlib import Path

from ssplan.errors import InputError
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

EXAMPLE = Path(__file__).parents[1] / "examples" / "drone"
SIDE = 20
UNBOUNDED = """(define (domain d) (:predicates (done)) (:functions (n))
  (:action count :effect (increase (n) 1)) (:action stop :precondition (> (n) 3) :effect (done)))
(define (problem p) (:init (= (n) 0)) (:goal (done)))"""


def example(levels: int) -> str:
    """The example, whose coordinates are numbers."""
    text = (EXAMPLE / "domain.pddl").read_text() + (EXAMPLE / "problem.pddl").read_text()
    return re.sub(r"\b199\b", str(levels - 1), text)


def with_cells(levels: int) -> str:
    """A drone with an object for each cell, and so with 1,521 ground actions."""
    cells = [(x, y) for x in range(SIDE) for y in range(SIDE)]
    pairs = [(a, b) for a in cells for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    return f"""(define (domain drone) (:predicates (at ?c) (next ?a ?b) (pad ?c))
  (:functions (battery) (clock))
  (:action fly :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b) (>= (battery) 2) (< (clock) 100))
    :effect (and (increase (clock) 1) (decrease (battery) 1)
                 (probabilistic 0.8 (and (not (at ?a)) (at ?b)) 0.1 (decrease (battery) 1))))
  (:action charge :parameters (?c) :precondition (and (at ?c) (pad ?c) (< (clock) 100))
    :effect (and (increase (clock) 1) (assign (battery) {levels - 1}))))
(define (problem across) (:objects {" ".join(f"c{x}-{y}" for x, y in cells)})
  (:init (at c0-0) (pad c5-9) (= (battery) 30) (= (clock) 0)
    {" ".join(f"(next c{a[0]}-{a[1]} c{b[0]}-{b[1]})" for a, b in pairs)})
  (:goal (at c{SIDE - 1}-{SIDE - 1})))"""


def main() -> None:
    read(Source(problem=example(20)))  # the imports
    for make in (example, with_cells):
        for levels in (200, 2000):
            text, start = make(levels), time.process_time()
            task = read(Source(problem=text))
            seconds = time.process_time() - start
            print(f"{make.__name__}, {levels:,} levels: {task.fact_count:,} facts in {seconds:.2f} s")
    start = time.process_time()
    try:
        read(Source(problem=UNBOUNDED))
    except InputError:
        print(f"a number without a bound: refused in {time.process_time() - start:.2f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
