from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.native.task_view cimport TaskView


cdef struct Link:
    int target
    int next  # link from the same node, or -1


cdef class Flood:
    cdef TaskView task  # whose parts the nodes are
    cdef Monitor monitor  # polled at each link and mark
    cdef Array[char] marked  # by node
    cdef Array[int] pending  # marked, and not yet visited
    cdef Array[int] first_links  # by node, or -1
    cdef Array[Link] links  # of all nodes

    cdef int allocate(self, int count) except -1
    cdef int link(self, int source, int target) except -1
    cdef int mark(self, int node) except -1
    cdef int run(self) except -1
    cdef int visit(self, int node) except -1
    cdef int follow(self, int target) except -1
    cdef object flags(self, int first, int count)


cdef inline int default_of(TaskView* task, int fact) noexcept:
    return task.variable_starts[task.fact_variables[fact]]


# The other fact of a variable that has two; otherwise -1.
cdef inline int opposite_of(TaskView* task, int fact) noexcept:
    cdef const int* start = task.variable_starts + task.fact_variables[fact]
    return 2 * start[0] + 1 - fact if start[1] - start[0] == 2 else -1
