"""The small meta-learning problems, each with its tuned recipes and its shipped weights."""
