"""Novelty search and its relatives, driving NEAT populations on any Gymnasium environment."""

import importlib
from types import ModuleType

from search.coevolution.coevolution import Coevolution, Coevolved, Pair
from search.coevolution.queues import MCC
from search.engines import (
    ENGINES,
    EvolutionStrategy,
    Gaussian,
    Generational,
    Grid,
    MapElites,
    Mutation,
    NeatPython,
    Species,
    SteadyState,
)
from search.engines.engine import Engine, Latest, Proposer, Selection, Survival
from search.engines.proposers.line import Line
from search.environments.compiled_env import CompiledEnv
from search.errors import SearchError
from search.evaluation.episodes import Episode
from search.films import Film
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.optimiser.attach import attach
from search.optimiser.optimiser import Optimiser
from search.pool import Batch, Facts, Outcomes, Pool, Restart, Verdict
from search.runs.directory import RunDirectory
from search.runs.elites import Elite, Elites, Retest
from search.runs.result import Result, Snapshot
from search.runs.search import Search, resume
from search.strategies import STRATEGIES
from search.strategies.auto import Auto
from search.strategies.blend import Blend
from search.strategies.dominated_novelty import DominatedNovelty
from search.strategies.fitness import Fitness
from search.strategies.local_competition import LocalCompetition
from search.strategies.mcns import MCNS
from search.strategies.multi_objective import MultiObjective
from search.strategies.noveleat import Noveleat
from search.strategies.novelty import Novelty, NoveltyBased
from search.strategies.progressive_mcns import ProgressiveMCNS
from search.strategies.random_search import RandomSearch
from search.studies.comparison import compare, resume_study
from search.studies.jobs import Arm, SeedSearch
from search.studies.study import Study
from search.studies.transfer import assess

__version__ = "0.3.0"
__all__ = [
    "ENGINES",
    "MCC",
    "MCNS",
    "STRATEGIES",
    "Arm",
    "Auto",
    "Batch",
    "Blend",
    "Coevolution",
    "Coevolved",
    "CompiledEnv",
    "DominatedNovelty",
    "Elite",
    "Elites",
    "Engine",
    "Episode",
    "EvolutionStrategy",
    "Facts",
    "Film",
    "Fitness",
    "Gaussian",
    "Generational",
    "Genome",
    "Genomes",
    "Grid",
    "Latest",
    "Line",
    "LocalCompetition",
    "MapElites",
    "MultiObjective",
    "Mutation",
    "NeatPython",
    "Noveleat",
    "Novelty",
    "NoveltyBased",
    "Optimiser",
    "Outcomes",
    "Pair",
    "Pool",
    "ProgressiveMCNS",
    "Proposer",
    "RandomSearch",
    "Restart",
    "Result",
    "Retest",
    "RunDirectory",
    "Search",
    "SearchError",
    "SeedSearch",
    "Selection",
    "Snapshot",
    "Species",
    "SteadyState",
    "Study",
    "Survival",
    "Verdict",
    "assess",
    "attach",
    "compare",
    "resume",
    "resume_study",
]


def __getattr__(name: str) -> ModuleType:
    if name == "figures":  # loaded on first use, since Matplotlib is slow to import
        return importlib.import_module("search.figures")
    raise AttributeError(f"module 'search' has no attribute {name!r}")
