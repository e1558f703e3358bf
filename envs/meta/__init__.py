"""Small families of tasks for meta-learning: regression, navigation and few-shot images."""
