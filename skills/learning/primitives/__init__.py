"""The arm's four skills as modes of one meta-learned policy: its data, training and adaptation."""
