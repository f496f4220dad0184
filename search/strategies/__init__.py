"""How a population is scored: a strategy a file, beside the parts that they share."""

from search.strategies.auto import Auto
from search.strategies.blend import Blend
from search.strategies.dominated_novelty import DominatedNovelty
from search.strategies.fitness import Fitness
from search.strategies.local_competition import LocalCompetition
from search.strategies.mcns import MCNS
from search.strategies.multi_objective import MultiObjective
from search.strategies.noveleat import Noveleat
from search.strategies.novelty import Novelty
from search.strategies.progressive_mcns import ProgressiveMCNS
from search.strategies.random_search import RandomSearch

STRATEGIES: dict[str, type] = {
    "auto": Auto,
    "fitness": Fitness,
    "novelty": Novelty,
    "mcns": MCNS,
    "noveleat": Noveleat,
    "blend": Blend,
    "progressive-mcns": ProgressiveMCNS,
    "multi-objective": MultiObjective,
    "local-competition": LocalCompetition,
    "dominated-novelty": DominatedNovelty,
    "random": RandomSearch,
}
