"""The corridor: a robot, a gem, and a row of cells."""
