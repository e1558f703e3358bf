"""Skill-based meta-RL (SiMPL; Nam et al., ICLR 2022), and its two baselines."""
