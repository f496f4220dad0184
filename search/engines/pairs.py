"""Three engines with names of their own. The fourth is `MapElites`."""

from dataclasses import KW_ONLY
from typing import Any, Self

from search.engines.engine import Growth, Latest, NamedPair
from search.engines.neat_python.proposer import NeatPython, NeatPythonSettings
from search.engines.proposers.gaussian import Gaussian, GaussianSettings
from search.engines.proposers.mutation import Mutation, MutationSettings
from search.engines.survival.species import Species, SpeciesSettings
from search.parts import Count, settings

RTNEAT: dict[str, Any] = {
    "batch": None,
    "patience": 0,
    "retest": 0.0,
    "scale_inputs": False,
    "severe": 0.5,
    "start_inputs": None,
    "start_weight": 1.0,
    "weight_limit": 3.0,
    "species_size": 15,
}


@settings
class SteadyState(SpeciesSettings, MutationSettings, NamedPair):
    """`Mutation` with `Species`: rtNEAT, as the papers used it."""

    _: KW_ONLY
    patience: Count = 3000
    patience_growth: Growth = 1.1

    kinds = Mutation, Species

    @classmethod
    def mcns_2010(cls, **changes: Any) -> Self:
        """The settings of Lehman and Stanley's MCNS paper."""
        rates = {"add_node": 0.02, "add_link": 0.05, "power": 0.4, "weights": 0.4}
        rest = {"population": 500, "survival": 0.3, "mutate_only": 0.2, "start_genome": "direct"}
        return cls(**{**RTNEAT, **rates, **rest, **changes})

    @classmethod
    def novelty_2011(cls, **changes: Any) -> Self:
        """The settings of Lehman and Stanley's "Abandoning Objectives"."""
        rates = {"add_node": 0.005, "add_link": 0.1, "power": 0.8, "weights": 0.6}
        rest = {"population": 250, "survival": 0.4, "mutate_only": 0.3, "start_genome": "hidden"}
        return cls(**{**RTNEAT, **rates, **rest, **changes})


@settings
class EvolutionStrategy(GaussianSettings, NamedPair):
    """`Gaussian` with `Latest`: the engine that climbs fitness fastest, above all under noise."""

    kinds = Gaussian, Latest


@settings
class Generational(NeatPythonSettings, NamedPair):
    """`NeatPython` with `Latest`: generational NEAT."""

    kinds = NeatPython, Latest
