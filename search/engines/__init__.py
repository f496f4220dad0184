"""Engines: a proposer makes new genomes, and a rule of survival keeps some."""

from search.engines.engine import Engine, Latest
from search.engines.map_elites import MapElites
from search.engines.neat_python.proposer import NeatPython
from search.engines.pairs import EvolutionStrategy, Generational, SteadyState
from search.engines.proposers.gaussian import Gaussian
from search.engines.proposers.line import Line
from search.engines.proposers.mutation import Mutation
from search.engines.survival.grid import Grid
from search.engines.survival.species import Species

ENGINES: dict[str, type] = {
    "steady-state": SteadyState,
    "evolution-strategy": EvolutionStrategy,
    "neat-python": Generational,
    "map-elites": MapElites,
}
PARTS: dict[str, type] = {
    "pair": Engine,
    "mutation": Mutation,
    "line": Line,
    "gaussian": Gaussian,
    "generations": NeatPython,
    "species": Species,
    "grid": Grid,
    "latest": Latest,
}
