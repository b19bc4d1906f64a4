"""The extension point for heuristics."""


cdef class Heuristic:
    """Estimates the cost of a state under `context.objective`.

    Override `estimate`. A Python subclass may define `estimate_batch(states)` instead, which gets a list
    of states and returns as many estimates.

    `admissible` starts true, and the run clears it unless the plugin's declaration covers the objective.
    A heuristic that wraps others clears it itself when one of them is not admissible.

    A heuristic that grows stronger during the search adds one to `revision` each time. A solver may then
    ask again about the states that it has met, and keep the larger estimate.

    Its `notes` go into the result.
    """

    notes = ()

    def __init__(self, context, options=None):
        self.context = context
        self.options = options
        self.ssp = context.ssp
        self.name = type(self).__name__
        self.admissible = True

    cpdef double estimate(self, int state) except? -1:
        """The estimate for a state that is no goal; never negative.

        Infinity says that no goal can be reached. Where giving up is not allowed, it also serves for a
        state from which no policy is sure to reach one. The caller caps the estimate at the cost of giving
        up, so a heuristic is admissible if the capped value never exceeds the optimum.
        """
        if hasattr(self, "estimate_batch"):
            return self.estimate_batch([state])[0]
        raise NotImplementedError("a heuristic must define estimate or estimate_batch")

    cpdef double quick_estimate(self, int state) except? -1:
        """A much cheaper estimate with the same promises, used if `has_quick_estimate` is set.

        A solver then pays for `estimate` only in the states that its policy reaches.
        """
        return 0

    def counters(self):
        """The plugin's own figures for the result's statistics."""
        return {}
