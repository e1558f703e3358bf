"""What every learner shares: the training loop, network blocks, policy gradients, MMAML."""
