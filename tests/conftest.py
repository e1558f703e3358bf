import os

# The networks are so small that more threads only wait for each other. Torch reads this on import.
os.environ.setdefault("OMP_NUM_THREADS", "1")
