"""Solvers of the limit: one integrator, driven by fresh noise (SDE) or by a stored path (ODE)."""
