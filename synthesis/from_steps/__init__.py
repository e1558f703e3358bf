"""Programs from demos that show every step, such as Karel's."""
