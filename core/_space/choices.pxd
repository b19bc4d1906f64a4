# Turns an SSP's transitions into choices: weighs their costs, simplifies them, and interns their numbers.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from ssplan._space.states cimport meet
from ssplan.containers cimport mix
from ssplan.space cimport Choice, ChoiceData, Node, SearchSpace, cost_of, probabilities_of, successors_of
from ssplan.ssp cimport FurtherCost


# Equal weights and equal choices are found through small caches; a miss costs only memory.
cdef enum:
    CACHE_SIZE = 1 << 12


cdef inline int swap_choices(SearchSpace space, Node* node, int choice, int place) noexcept:
    cdef Choice moved = space.choices[choice]
    cdef double* data
    space.choices[choice] = space.choices[place]
    space.choices[place] = moved
    for kept in space._choice_data:
        data = (<ChoiceData>kept).data.data
        data[choice], data[place] = data[place], data[choice]
    if node.policy == place:
        node.policy = choice
    elif node.policy == choice:
        node.policy = place
    return place


cdef inline int weigh_further_costs(SearchSpace space, weights) except -1:
    for name in weights:
        if name not in space.ssp.cost_names:
            from ssplan.errors import UsageError
            raise UsageError(f"the objective weighs the cost '{name}', which this model does not have")
    for name in space.ssp.cost_names:
        space._further_weights.push(weights.get(name, 0.0))
    return 0


# Turns the buffered costs into the objective's.
cdef inline void apply_weights(SearchSpace space) noexcept:
    cdef double* costs = space._transitions.costs.data
    cdef Py_ssize_t index
    cdef FurtherCost further
    for index in range(space._transitions.costs.size):
        costs[index] *= space._cost_scale
    for further in space._transitions.further_costs.data[:space._transitions.further_costs.size]:
        if further.which < space._further_weights.size:
            costs[further.position] += space._further_weights[further.which] * further.amount


# Appends the buffered action `index`, whose outcomes begin at `start`.
cdef inline int add_choice(
    SearchSpace space, int state, int first, int index, int start, double largest_cost
) except -1:
    cdef int* successors = space._transitions.successors.data + start
    cdef double* probabilities = space._transitions.probabilities.data + start
    cdef int outcome, size = 0, listed = space._transitions.ends[index] - start
    cdef double leaving = 0, cost = space._transitions.costs[index]
    for outcome in range(listed):
        if successors[outcome] != state or space.keeps_self_loops:
            successors[size], probabilities[size] = successors[outcome], probabilities[outcome]
            leaving += probabilities[size]
            size += 1
    if size == 0:
        return 0
    if size < listed:
        cost /= leaving
        for outcome in range(size):
            probabilities[outcome] /= leaving
    if cost > largest_cost:
        from ssplan.errors import InputError
        where = space.ssp.describe(state)
        raise InputError(f"an action costs {cost:g} in {where}, which is too large: the limit is 1e100")

    cdef Choice choice = Choice(
        space._transitions.actions[index], size, _intern(space, cost, probabilities, size), successors[0]
    )
    if space._merges_twins and _merge_twins(space, first, choice, successors):
        return 0
    if size > 1:
        choice.target = space.successors.size
        memcpy(space.successors.extend(size), successors, size * sizeof(int))
    space.choices.push(choice)
    for outcome in range(size):
        meet(space, successors[outcome])
    return 0


# The place in `weights` of this cost and these probabilities, which most choices share with others.
cdef inline int _intern(SearchSpace space, double cost, const double* probabilities, int size) except -1:
    cdef uint64_t bits, digest
    cdef int outcome
    memcpy(&digest, &cost, sizeof(double))
    for outcome in range(size):
        memcpy(&bits, probabilities + outcome, sizeof(double))
        digest = (digest ^ digest >> 29) * 0x9e3779b97f4a7c15ULL + bits
    cdef int* recent = &space._recent_weights[mix(digest) & (CACHE_SIZE - 1)]
    if 0 <= recent[0] < space.weights.size - size and space.weights[recent[0]] == cost:
        for outcome in range(size):
            if space.weights[recent[0] + 1 + outcome] != probabilities[outcome]:
                break
        else:
            return recent[0]
    cdef double* weights = space.weights.extend(size + 1)
    weights[0] = cost
    memcpy(weights + 1, probabilities, size * sizeof(double))
    recent[0] = space.weights.size - size - 1
    return recent[0]


# If the state has a choice with these outcomes already, keeps the cheaper of the two there.
cdef inline bint _merge_twins(SearchSpace space, int first, Choice choice, const int* successors) noexcept:
    cdef uint32_t digest = 0
    cdef int outcome
    for outcome in range(choice.size):
        digest = (digest + successors[outcome]) * 0x9e3779b1U
    cdef int* recent = &space._recent_choices[(digest >> 16) & (CACHE_SIZE - 1)]
    cdef int twin = recent[0]
    cdef const double* weights = &space.weights[choice.weights]
    if (
        not first <= twin < space.choices.size
        or space.choices[twin].size != choice.size
        or memcmp(successors_of(space, twin), successors, choice.size * sizeof(int))
        or memcmp(probabilities_of(space, twin), weights + 1, choice.size * sizeof(double))
    ):
        recent[0] = space.choices.size
        return False
    if weights[0] < cost_of(space, twin):
        space.choices[twin].action, space.choices[twin].weights = choice.action, choice.weights
    return True
