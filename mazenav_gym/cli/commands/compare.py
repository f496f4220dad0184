"""`mazenav compare`."""

import argparse
from pathlib import Path

from mazenav_gym.cli.assembly import study_arguments
from mazenav_gym.cli.hints import Hints
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.cli.reporting import run_study_and_report
from search import compare


def main(arguments: argparse.Namespace) -> int:
    settings = study_arguments(from_arguments(arguments))
    hints = Hints(Path(arguments.out), arguments.imports)
    return run_study_and_report(
        lambda: compare(**settings, out=hints.out, scheduler=arguments.scheduler), hints
    )
