"""The rules of each task, written once for both physics."""
