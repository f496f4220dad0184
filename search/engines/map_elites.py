"""MAP-Elites (Mouret and Clune 2015), with the proposer and the parents that fill a map fastest."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from search.engines.engine import MAX_POPULATION, NamedPair, Population
from search.engines.proposers.line import Line, LineSettings
from search.engines.proposers.mutation import MutationSettings
from search.engines.survival.grid import Grid, GridSettings
from search.parts import Share, settings


@settings
class MapElites(GridSettings, LineSettings, MutationSettings, NamedPair):
    """`Line` with `Grid`. With `Fitness()` it draws a map of good, different networks."""

    _: KW_ONLY
    population: Population = 128
    batch: Annotated[int, Meta(ge=1, le=MAX_POPULATION)] | None = 128
    mutate_only: Share = 1.0
    retest: Annotated[float, Meta(ge=0, lt=1)] = 0.5

    kinds = Line, Grid

    @classmethod
    def original_2015(cls, **changes: Any) -> Self:
        """Mouret and Clune's method: mutate random elites, and evaluate each child once."""
        plain: dict[str, Any] = {"line": 0.0, "guided": 0.0, "retest": 0.0, "scale_inputs": False}
        return cls(**plain | changes)

    @property
    def cells(self) -> np.ndarray:
        """Each elite's cell, in the order of the pool: shape (elites, dimensions)."""
        state = self.rule.state
        if state.layout is None:
            return np.empty((0, 0), np.int64)
        return state.layout.cells_of(state.elites()().behaviour)
