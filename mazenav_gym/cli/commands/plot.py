"""`mazenav plot`."""

import argparse

from mazenav_gym.cli.figures import save_figures


def main(arguments: argparse.Namespace) -> None:
    for path in save_figures(arguments.directory, arguments.format):
        print(f"Wrote {path}")
