"""Programs and baselines on the same tasks, with the same CPU seconds, at two sizes."""
