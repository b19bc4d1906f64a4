"""The extension point for solvers."""

from libc.math cimport NAN


cdef class Solver:
    """Works on a `SearchSpace` until its policy is closed and its values are ε-consistent.

    A solver keeps `residual` current for the progress display. It sets `keeps_lower_bound` if its values
    never exceed the optimum while the heuristic is admissible, so that a run that is cut off can report them.
    It sets `admits_on_demand` if it finds by itself the choices that an expanded state lacks; for any other
    solver, a driver expands states in full. What it appends to `notes` goes into the result.
    """

    def __init__(self, SearchSpace space not None, options=None):
        self.space = space
        self.options = options
        self.residual = NAN
        self.notes = []

    cpdef bint solve(self, double epsilon) except -1:
        """Returns True once every state that the policy reaches has a policy and a residual within `epsilon`.

        Returns False, unfinished, as soon as it can after `space.pause_due()` turns true; a solver that
        never does cannot be rescued from an endless cycle. It is called again to resume, possibly with a
        smaller `epsilon`.
        """
        raise NotImplementedError("a solver must define solve")

    def revise(self, violations):
        """Called before a resumption if values or the policy were changed from outside.

        `violations` are the states whose constraints were found violated. Their values have been
        lowered and their better actions included. The solver drops whatever it derived from the old values.
        """

    def counters(self):
        """The plugin's own figures for the result's statistics."""
        return {}

    def close(self):
        """Releases what the solver holds. Called once, however the solve ends."""
