"""A module for each command, with a `main(arguments)`."""
