"""Learned perception at run time: from noisy detections to poses, supports and colors."""
