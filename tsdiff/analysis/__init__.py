"""What the results mean: convergence, regret bounds and worst cases."""
