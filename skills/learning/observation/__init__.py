"""Learning from observation: a new skill from demos that hold no actions."""
