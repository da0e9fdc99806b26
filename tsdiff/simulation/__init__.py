"""From a model to labelled results, in this process."""
