"""The extension point for expansions."""


cdef class Expansion:
    """Decides which actions a fringe state brings into the partial SSP."""

    def __init__(self, SearchSpace space not None, options=None):
        self.space = space
        self.options = options

    cpdef int expand(self, int state) except -1:
        """Admits some choices of a fringe state, which has been generated, and returns 0.

        Any selection is correct, since the solver adds the actions that turn out to be missing. An
        expansion may set the state's policy, expand other fringe states as well, raise the values of
        fringe states by Bellman backups over fringe states, and mark dead ends that it can prove.
        """
        raise NotImplementedError("an expansion must define expand")

    def counters(self):
        """The plugin's own figures for the result's statistics."""
        return {}

    def close(self):
        """Releases what the expansion holds. Called once, however the solve ends."""
