"""Find a program from a reward or a goal alone."""
