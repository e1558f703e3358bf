"""Robot behaviour as short, readable programs."""
