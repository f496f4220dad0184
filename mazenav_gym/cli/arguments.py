"""The commands and their options. It imports nothing heavy, so that help is instant."""

import argparse
import re
from typing import NoReturn

ENV_HELP = "a Gymnasium id, a maze file, or random-SEED[-SIZE] for a generated maze"
CHAMPION_HELP = "a run directory, a champion file, or one of our ids for its bundled champion"
ENGINE_HELP = "steady-state, evolution-strategy, neat-python or map-elites"
STRATEGY_HELP = (
    "auto, fitness, novelty, mcns, noveleat, blend, progressive-mcns, multi-objective, "
    "local-competition, dominated-novelty or random"
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def count(text: str) -> int:
    """1000000, 1,000,000 or 1e6."""
    if re.fullmatch(r"\d+(\.\d+)?e\d{1,2}", text):
        return round(float(text))
    return int(text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text)


def path(text: str) -> str:
    if not text:  # such as an unset shell variable
        raise argparse.ArgumentTypeError("the name is empty")
    return text


def inches(text: str) -> float | tuple[float, float]:
    width, by, height = text.partition("x")
    return (float(width), float(height)) if by else float(width)


def pixels(text: str) -> tuple[int, int]:
    sides = text.split("x")
    if len(sides) != 2 or not all(side.isdecimal() and 100 <= int(side) <= 4000 for side in sides):
        raise argparse.ArgumentTypeError("give a width and a height of 100 to 4000, as in 800x600")
    return int(sides[0]), int(sides[1])


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="mazenav",
        description="Novelty search and its relatives, on any Gymnasium environment.",
    )
    parser.add_argument("--traceback", action="store_true", help="show where an error came from")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.add_argument(
            "--import",
            action="append",
            default=[],
            dest="imports",
            metavar="MODULE",
            help="a module that registers the environment or holds a wrapper",
        )
        return added

    run = command("run", "evolve a network for an environment")
    _add_search_options(run)
    _add_scheduler_option(run)
    run.add_argument("--strategy", help=f"{STRATEGY_HELP} (default: auto)")
    run.add_argument(
        "--out", type=path, metavar="DIR", help="a new run directory (default: one under runs/)"
    )
    run.add_argument("--watch", action="store_true", help="show the search in a window")

    coevolve = command("coevolve", "evolve ever harder mazes together with robots that solve them")
    _add_budget_options(coevolve, keep_going=False)
    coevolve.add_argument("--seed", type=int, metavar="N", help="fixes the result")
    coevolve.add_argument(
        "--out", type=path, metavar="DIR", help="a new directory (default: one under runs/)"
    )
    _add_set_option(coevolve, "resource_limit=none, agents=100 or size=5", wrappers=False)

    resume = command("resume", "continue a run or a coevolution, or finish a study")
    for each in (coevolve, resume):
        each.add_argument(
            "--batches", type=count, metavar="N", help="a coevolution's budget (default: 2,000)"
        )
    resume.add_argument("directory", type=path, metavar="DIR")
    _add_budget_options(resume)
    _add_study_options(resume, out=False)

    replay = command("replay", "show champions in a window, or write a GIF")
    replay.add_argument("champions", nargs="+", type=path, metavar="CHAMPION", help=CHAMPION_HELP)
    replay.add_argument(
        "--gif", type=path, metavar="FILE", help="write this file instead of opening a window"
    )
    replay.add_argument("--env", help="replay in this environment instead of the champion's own")
    _add_scene_options(replay)

    export = command("export", "write a champion as a Python module that needs only NumPy")
    export.add_argument("champion", type=path, metavar="CHAMPION", help=CHAMPION_HELP)
    export.add_argument("module", type=path, metavar="FILE", help="such as policy.py")
    export.add_argument("--env", help="for this environment instead of the champion's own")
    _add_set_option(export, "env.max_steps=100")

    elites = command("elites", "score the map of a run or of a study's runs, or pick an elite")
    _add_elites_options(elites)
    for chooser in (replay, export, elites):
        chooser.add_argument(
            "--near", nargs="+", type=float, metavar="X", help="the elite nearest this behaviour"
        )

    compare = command("compare", "run strategies on many seeds, and test the differences")
    _add_search_options(compare)
    compare.add_argument(
        "--strategy",
        action="append",
        dest="arms",
        metavar="STRATEGY",
        help=f"{STRATEGY_HELP}; once for each",
    )
    _add_sweep_option(compare, "strategy.k=5,10,20")
    compare.add_argument(
        "--two-point",
        action="store_true",
        help="start each run's strategies from one genome evolved to be viable",
    )
    _add_study_options(compare)

    _add_test_options(command("test", "test champions on fresh episodes and other environments"))
    _add_plot_options(command("plot", "draw the figures of a run or a study"))

    reproduce = command("reproduce", "run a paper's experiments, or those behind our defaults")
    reproduce.add_argument("paper", choices=("mcns", "novelty", "noveleat", "defaults"))
    reproduce.add_argument("--only", action="append", metavar="NAME", help="just this experiment")
    _add_budget_options(reproduce, keep_going=False)
    _add_study_options(reproduce)

    show = command("show", "draw a task")
    show.add_argument(
        "--out",
        "--png",
        type=path,
        metavar="FILE",
        help="write a .png, .jpg, .webp, .svg or .pdf instead of opening a window",
    )
    for picture in (replay, show):
        picture.add_argument("--pixels", type=pixels, metavar="WxH", help="the size of the file")
    for scene in (show, command("drive", "steer the robot with the arrow keys")):
        scene.add_argument("env", metavar="ENV", help=ENV_HELP)
        _add_scene_options(scene)
    return parser


def _add_elites_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=path, metavar="DIR")
    parser.add_argument("--bins", type=count, metavar="N", help="cells along each dimension")
    parser.add_argument("--centres", type=count, metavar="N", help="cells in all, by CVT")
    parser.add_argument(
        "--bounds", nargs="+", type=float, metavar="X", help="a low and a high for each dimension"
    )
    parser.add_argument("--floor", type=float, metavar="F", help="where the QD score counts from")
    parser.add_argument(
        "--retest", type=count, metavar="N", help="episodes for each elite, to correct the score"
    )
    parser.add_argument(
        "--out", type=path, metavar="FILE", help="write the table as CSV; with --near, the genome"
    )


def _add_test_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "champions", nargs="+", type=path, metavar="CHAMPION", help=f"a study, {CHAMPION_HELP}"
    )
    parser.add_argument(
        "--env",
        nargs="+",
        action="extend",
        default=[],
        dest="envs",
        metavar="ENV",
        help="test on each of these instead of the champion's own",
    )
    parser.add_argument("--episodes", type=count, metavar="N", help="for each (default: 100)")
    parser.add_argument("--out", type=path, metavar="FILE", help="write a row for each, as CSV")
    _add_sweep_option(parser, "env.sensor_noise=0,0.02,0.05")
    _add_scene_options(parser)


def _add_sweep_option(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        dest="sweeps",
        metavar="KEY=A,B",
        help=f"try each value of a setting, such as {example}",
    )


def _add_plot_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=path, metavar="DIR")
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="just this figure"
    )
    parser.add_argument("--size", type=inches, metavar="W[xH]", help="in inches, such as 3.3")
    parser.add_argument("--against", choices=("evaluations", "steps"), help="the x axis of curves")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--format", choices=("png", "pdf", "svg"), default="png")
    where.add_argument(
        "--out", type=path, metavar="FILE", help="write one figure, in the format of the suffix"
    )
    where.add_argument(
        "--gif", type=path, metavar="FILE", help="write a film of a run's population spreading"
    )


def _add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "env", nargs="*", metavar="ENV", help=f"{ENV_HELP}; of several mazes, an episode draws one"
    )
    parser.add_argument("--engine", help=f"{ENGINE_HELP} (default: one that suits the task)")
    parser.add_argument(
        "--record", action="store_true", default=None, help="keep every individual's descent"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="the seed, or a study's first")
    parser.add_argument(
        "--start-from", action="append", type=path, metavar="FILE", help="a seed genome"
    )
    parser.add_argument(
        "--config", type=path, metavar="FILE", help="settings in TOML; options override them"
    )
    _add_budget_options(parser)
    _add_set_option(
        parser, "engine.population=500, strategy.k=10, env.contact=freeze or episodes=5"
    )


def _add_budget_options(parser: argparse.ArgumentParser, keep_going: bool = True) -> None:
    parser.add_argument("--evaluations", type=count, metavar="N", help="a run's total budget")
    parser.add_argument("--steps", type=count, metavar="N", help="a budget in environment steps")
    parser.add_argument("--seconds", type=float, metavar="S", help="a budget in seconds")
    parser.add_argument(
        "--workers", type=int, metavar="N", help="how many cores to use (default: all)"
    )
    if keep_going:
        parser.add_argument(
            "--keep-going", action="store_true", default=None, help="do not stop when solved"
        )


def _add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", type=path, metavar="ADDRESS", help="run on this Dask cluster"
    )


def _add_study_options(parser: argparse.ArgumentParser, out: bool = True) -> None:
    parser.add_argument("--runs", type=count, metavar="N", help="runs of each strategy")
    _add_scheduler_option(parser)
    if out:
        parser.add_argument(
            "--out", type=path, metavar="DIR", required=True, help="given again, it is continued"
        )


def _add_scene_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the episode's seed")
    _add_set_option(parser, "env.contact=slide")


def _add_set_option(parser: argparse.ArgumentParser, examples: str, wrappers: bool = True) -> None:
    if wrappers:
        parser.add_argument(
            "--wrapper",
            action="append",
            dest="wrappers",
            metavar="MODULE:NAME",
            help="a Gymnasium wrapper, innermost first; with arguments, 'MODULE:NAME(key=value)'",
        )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"any setting, such as {examples}",
    )
