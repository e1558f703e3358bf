"""Training the perception module, on films of the arm at play."""
