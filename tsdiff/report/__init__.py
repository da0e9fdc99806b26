"""Results as people read them: plots, one HTML page, and a CSV table."""
