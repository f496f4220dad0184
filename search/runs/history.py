"""A run's record: a row of figures each turnover, and a sample of where individuals ended."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from search.growing import Growing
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
    next_row: int = 0
    """The evaluation at which it is due."""
    points: Growing = msgspec.field(default_factory=Growing)
    """x, y and viability of every `stride`-th individual."""
    stride: int = 1
    most_points: float = MOST_END_POINTS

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
        self.viable += len(viable.nonzero()[0])

    def viable_share(self, unjudged: np.ndarray | None = None) -> float:
        """Among the newcomers since the last row, or else that row's own."""
        judged, viable = self.judged, self.viable
        if unjudged is not None:
            judged, viable = judged + len(unjudged), viable + int(np.count_nonzero(unjudged))
        return viable / judged if judged else self.columns["viable"][-1]

    def note(self, outcomes: Outcomes, before: int) -> None:
        """Take note of some evaluations, which came after `before` others."""
        self.best_fitness = max(self.best_fitness, outcomes.fitness.item(outcomes.fitness.argmax()))
        ends = outcomes.info.get("final_position", outcomes.behaviour).reshape(len(outcomes), -1)
        points = np.empty((len(ends), 3))
        points[:, :2], points[:, 2] = ends[:, :2], outcomes.viable
        self.sample(points, before)

    def sample(self, points: np.ndarray, before: int) -> None:
        self.points.add(points[-before % self.stride :: self.stride])
        while len(self.points.rows) > self.most_points:
            self.points, self.stride = Growing(self.points.rows[::2].copy()), self.stride * 2

    @property
    def end_points(self) -> dict[str, list[Any]]:
        """x and y are `final_position` if there is one, and else the behaviour's first numbers."""
        x, y, viable = self.points.rows.reshape(-1, 3).T.tolist()
        return {
            "evaluation": list(range(1, self.stride * len(x) + 1, self.stride)),
            "x": [round(number, 3) for number in x],
            "y": [round(number, 3) for number in y],
            "viable": [None if math.isnan(flag) else bool(flag) for flag in viable],
        }
