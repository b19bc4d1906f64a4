# Used from compiled code only; see _state_pool.pxd.
