"""From tracked positions to moves, and from moves to the simplest program that makes them."""
