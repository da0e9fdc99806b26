"""Every policy, reward family and limit solver as a plain numba loop, one replicate at a time."""
