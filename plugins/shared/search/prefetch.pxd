# Fetches a state's data into the cache ahead of its use. A backup reads four things in a row, each of which
# says where the next is, and in a large space each read waits for memory. So there are four stages, to be
# called for a state some visits apart. This file stands alone: cimporting it imports no module of its own.

from ssplan.containers cimport prefetch
from ssplan.space cimport Choice, SearchSpace


cdef enum:
    STAGE_DISTANCE = 4
    CACHED_STATES = 8192  # fewer than this fit the cache anyway
    MOST_OUTCOMES = 16  # with more, a backup keeps the memory busy by itself


cdef inline void prefetch_node(SearchSpace space, int state) noexcept:
    prefetch(space.nodes.data + state)
    prefetch(space.values.data + state)
    prefetch(space.flags.data + state)


cdef inline void prefetch_choices(SearchSpace space, int state) noexcept:
    cdef const Choice* first = space.choices.data + space.nodes[state].first
    prefetch(first)
    prefetch(first + space.nodes[state].internal)


cdef inline void prefetch_successors(SearchSpace space, int first, int count) noexcept:
    cdef int choice
    for choice in range(first, first + count):
        if space.choices[choice].size > 1:
            prefetch(space.successors.data + space.choices[choice].target)


# Fetches the successors' items from an array that has `item_size` bytes for each state.
cdef inline void prefetch_items(SearchSpace space, int choice, const void* items, size_t item_size) noexcept:
    cdef const Choice* entry = &space.choices[choice]
    cdef int outcome
    if entry.size == 1:
        prefetch(<const char*>items + item_size * entry.target)
    else:
        for outcome in range(min(entry.size, MOST_OUTCOMES)):
            prefetch(<const char*>items + item_size * space.successors[entry.target + outcome])


# All stages, for a loop that is about to back up `upcoming[0]` and has `count` states left.
cdef inline void prefetch_ahead(SearchSpace space, const int* upcoming, Py_ssize_t count) noexcept:
    if count <= 4 * STAGE_DISTANCE:
        return
    prefetch_node(space, upcoming[4 * STAGE_DISTANCE])
    prefetch_choices(space, upcoming[3 * STAGE_DISTANCE])
    cdef int choice, state = upcoming[2 * STAGE_DISTANCE]
    prefetch_successors(space, space.nodes[state].first, space.nodes[state].internal)
    state = upcoming[STAGE_DISTANCE]
    for choice in range(space.nodes[state].first, space.nodes[state].first + space.nodes[state].internal):
        prefetch_items(space, choice, space.values.data, sizeof(double))
