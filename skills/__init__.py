"""What moves the arm and reads the scene."""
