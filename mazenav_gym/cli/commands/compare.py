"""`mazenav compare`."""

import argparse
from pathlib import Path

from mazenav_gym.cli.assembly import study_arguments
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.cli.reporting import announce_compiling, command, on_interruption
from search import compare


def main(arguments: argparse.Namespace) -> int:
    settings = study_arguments(from_arguments(arguments))
    announce_compiling()
    with on_interruption("Repeat the command to go on."):
        study = compare(**settings, out=arguments.out, scheduler=arguments.scheduler)
    print(f"{study}\n\nThe tables are in {arguments.out}. For figures:")
    print(f"  {command('plot', Path(arguments.out))}")
    return 1 if study.failures else 0
