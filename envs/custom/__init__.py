"""Users' own domains: worlds and words in plain Python, or over a Gymnasium environment."""
