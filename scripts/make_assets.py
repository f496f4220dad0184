"""Rebuild assets/ and the bundled champions.

    python scripts/make_assets.py [REPRODUCTIONS]

The robot for any maze is kept as it is, since it was picked from ten searches.

REPRODUCTIONS holds the `--out` directories of `mazenav reproduce`, each named for its paper. Their
tables are copied to assets/results; scripts/check_results.py draws the pictures there.
"""

import shutil
import sys
from pathlib import Path

from mazenav_gym.cli.main import main
from search import MCNS, Fitness, Novelty, Search
from search.pool import Strategy

ROOT = Path(__file__).parents[1]
ASSETS = ROOT / "assets"
TABLES = ("runs.csv", "report.txt")

STRATEGIES: dict[str, Strategy] = {
    "MediumMaze-v0": Novelty(),
    "HardMaze-v0": Novelty(),
    "HardMazeOpen-v0": MCNS(),
    "TwoPointMaze-v0": MCNS(),
    "LightEating-v0": Fitness(),
    "LightEatingOneWall-v0": Fitness(),
    "LightEatingTwoWalls-v0": Fitness(),
}

for name, strategy in STRATEGIES.items():
    result = Search(name, strategy, seed=0).run(500_000 if "Maze" in name else 30_000)
    print(name, result.solved, result.fitness)
    for folder in (ASSETS / "champions", ROOT / "mazenav_gym/champions"):
        folder.mkdir(exist_ok=True)
        result.champion.save(folder / f"{name}.json")
main(["replay", "HardMazeOpen-v0", "--gif", str(ASSETS / "open-maze.gif")])

for study in Path(sys.argv[1]).glob("*/*/runs.csv") if sys.argv[1:] else ():
    target = ASSETS / "results" / study.parent.relative_to(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    for file in TABLES:
        shutil.copy(study.with_name(file), target)
