"""A ball in a maze, in MuJoCo."""
