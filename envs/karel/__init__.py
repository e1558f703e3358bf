"""Karel: a grid world, its ten tasks, and the LEAPS spelling of its programs."""
