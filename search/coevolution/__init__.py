"""Minimal criterion coevolution of tasks and the agents that solve them."""
