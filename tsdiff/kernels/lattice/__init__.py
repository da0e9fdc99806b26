"""Forward passes that give the law of the regret without noise."""
