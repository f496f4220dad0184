"""`mazenav`: loads a command's module when it is to run, and turns any error into one line."""

import importlib
import io
import sys
from collections.abc import Sequence

from mazenav_gym.cli import modules
from mazenav_gym.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    try:
        modules.import_all(arguments.imports)
        command = importlib.import_module(f"mazenav_gym.cli.commands.{arguments.command}")
        return command.main(arguments) or 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if arguments.traceback:
            raise
        print(f"mazenav: error: {_cause(error)}", file=sys.stderr)
        return 1


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    ours = type(error).__module__.startswith(("search.", "mazenav_gym."))
    first_line = str(error).strip().partition("\n")[0]
    return (
        first_line
        if ours
        else f"{type(error).__name__}: {first_line} (mazenav --traceback shows where)"
    )
