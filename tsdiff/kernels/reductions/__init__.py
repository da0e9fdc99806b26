"""From every replicate's path to statistics that merge."""
