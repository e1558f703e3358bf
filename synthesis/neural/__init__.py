"""The demo2program network, which reads demos and proposes programs."""
