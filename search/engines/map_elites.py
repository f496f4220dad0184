"""MAP-Elites (Mouret and Clune 2015)."""

from dataclasses import KW_ONLY
from typing import Annotated

import numpy as np
from msgspec import Meta

from search.engines.engine import MAX_POPULATION, NamedPair, Population
from search.engines.proposers.mutation import Mutation, MutationSettings
from search.engines.survival.grid import Grid, GridSettings
from search.parts import Share, settings


@settings
class MapElites(GridSettings, MutationSettings, NamedPair):
    """`Mutation` with `Grid`. With `Fitness()` it is the published method."""

    _: KW_ONLY
    population: Population = 128
    batch: Annotated[int, Meta(ge=1, le=MAX_POPULATION)] | None = 128
    mutate_only: Share = 1.0

    kinds = Mutation, Grid

    @property
    def cells(self) -> np.ndarray:
        """Each elite's cell: shape (elites, dimensions)."""
        return self.rule.state.cells
