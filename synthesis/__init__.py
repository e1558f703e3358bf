"""Make programs from demos or from a reward."""
