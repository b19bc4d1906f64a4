"""Small tasks on which the reductions find something."""

BLOCKS = """(define (domain blocks) (:predicates (on ?a ?b) (table ?a) (held ?a) (clear ?a) (free) (dusty ?a))
  (:action lift :parameters (?a) :precondition (and (free) (clear ?a) (table ?a))
    :effect (probabilistic 1/2 (and (held ?a) (not (free)) (not (table ?a)) (not (clear ?a)))))
  (:action stack :parameters (?a ?b) :precondition (and (held ?a) (clear ?b))
    :effect (and (free) (clear ?a) (not (held ?a)) (dusty ?a)
                 (probabilistic 3/4 (and (on ?a ?b) (not (clear ?b))) 1/4 (table ?a))))
  (:action topple :parameters (?a ?b) :precondition (and (on ?a ?b) (clear ?a))
    :effect (and (not (on ?a ?b)) (table ?a) (clear ?b)))
  (:action sweep :parameters (?a) :effect (not (dusty ?a))))
(define (problem p) (:objects a b c)
  (:init (free) (table a) (table b) (table c) (clear a) (clear b) (clear c))
  (:goal (and (on a b) (on b c))))"""


def tyres(length):
    return f"""(define (domain tyres) (:predicates (at ?p) (road ?p ?q) (spare ?p) (flat))
  (:action drive :parameters (?p ?q) :precondition (and (at ?p) (road ?p ?q) (not (flat)))
    :effect (and (not (at ?p)) (at ?q) (probabilistic 1/2 (flat))))
  (:action mend :parameters (?p) :precondition (and (at ?p) (spare ?p) (flat))
    :effect (and (not (spare ?p)) (not (flat)))))
(define (problem p) (:objects {" ".join(f"p{n}" for n in range(length + 1))})
  (:init (at p0) {" ".join(f"(road p{n} p{n + 1}) (spare p{n})" for n in range(length))})
  (:goal (at p{length})))"""


def lamps(count, init="", goal=""):
    return f"""(define (domain lamps) (:predicates (lit ?l) (dim ?l))
      (:action light :parameters (?l) :precondition (not (dim ?l)) :effect (probabilistic 1/2 (lit ?l)))
      (:action coax :parameters (?l ?helper) :precondition (dim ?l) :effect (probabilistic 1/4 (lit ?l))))
    (define (problem p) (:objects {" ".join(f"l{n}" for n in range(count))}) (:init {init})
      (:goal {goal or "(forall (?l) (lit ?l))"}))"""


def with_dust(text):
    """The tyres, where each drive may dirty the places, and nothing reads that."""
    dirty = "(forall (?r) (probabilistic 1/2 (dusty ?r))) (probabilistic 1/2 (flat))"
    return text.replace("(flat))\n", "(flat) (dusty ?p))\n", 1).replace("(probabilistic 1/2 (flat))", dirty)
