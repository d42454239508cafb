"""From data and options to a model: at once, in batches, on a cluster, or around gaps."""
