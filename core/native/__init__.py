"""For compiled plugins: packed states and canonicalisers in `packing`, a task's arrays in `task_view`."""
