"""A run's record: a row of figures each turnover, and a sample of where individuals ended."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from search.parts import State
from search.pool import Outcomes

MOST_END_POINTS = 4096


class History(State):
    columns: dict[str, list[Any]] = {}  # noqa: RUF012 (msgspec copies it)
    best_fitness: float = -math.inf
    """The highest that any evaluation has measured."""
    judged: int = 0
    viable: int = 0
    """Newcomers since the last row, and how many of them were viable."""
    stride: int = 1
    points: list[tuple[float, float, bool | None]] = []  # noqa: RUF012

    @property
    def evaluations(self) -> int:
        """As of the last row."""
        return self.columns["evaluations"][-1] if self.columns else 0

    def add(self, row: Mapping[str, Any]) -> None:
        if row.keys() != self.columns.keys():
            length = len(self.columns.get("evaluations", ()))
            self.columns |= {name: [None] * length for name in row if name not in self.columns}
        for name, column in self.columns.items():
            column.append(row.get(name))
        self.judged = self.viable = 0

    def including(self, row: Mapping[str, Any]) -> dict[str, list[Any]]:
        """A copy of the columns that ends with `row`."""
        kept = -1 if row["evaluations"] == self.evaluations else None
        copy = History({name: column[:kept] for name, column in self.columns.items()})
        copy.add(row)
        return copy.columns

    def count_viable(self, viable: np.ndarray) -> None:
        self.judged += len(viable)
        self.viable += int(np.count_nonzero(viable))

    def viable_share(self, unjudged: np.ndarray | None = None) -> float:
        """Among the newcomers since the last row, or else that row's own."""
        judged, viable = self.judged, self.viable
        if unjudged is not None:
            judged, viable = judged + len(unjudged), viable + int(np.count_nonzero(unjudged))
        return viable / judged if judged else self.columns["viable"][-1]

    def sample(self, outcomes: Outcomes, before: int) -> None:
        """Keep every `stride`-th individual's end point. `before` were evaluated before these."""
        self.best_fitness = max(self.best_fitness, float(outcomes.fitness.max()))
        ends = outcomes.info.get("final_position", outcomes.behaviour)
        rows = slice(-before % self.stride, None, self.stride)
        xs_and_ys = ends.reshape(len(ends), -1)[rows, :2].T.tolist()
        self.points += zip(xs_and_ys[0], xs_and_ys[-1], outcomes.viable[rows].tolist(), strict=True)
        while len(self.points) > MOST_END_POINTS:
            self.points, self.stride = self.points[::2], self.stride * 2

    @property
    def end_points(self) -> dict[str, list[Any]]:
        """x and y are `final_position` if there is one, and else the behaviour's first numbers."""
        return {
            "evaluation": list(range(1, self.stride * len(self.points) + 1, self.stride)),
            "x": [round(x, 3) for x, _, _ in self.points],
            "y": [round(y, 3) for _, y, _ in self.points],
            "viable": [viable for _, _, viable in self.points],
        }
