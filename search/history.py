"""A run's record: a row of figures each turnover, and a sample of where individuals ended."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from search.pool import Outcomes

MOST_END_POINTS = 4096


class History:
    def __init__(self) -> None:
        self.columns: dict[str, list[Any]] = {}
        self.stride = 1
        self.points = np.empty((0, 3))

    @property
    def evaluations(self) -> int:
        """As of the last row."""
        return self.columns["evaluations"][-1] if self.columns else 0

    def add(self, row: Mapping[str, Any]) -> None:
        length = len(self.columns.get("evaluations", ()))
        self.columns |= {name: [None] * length for name in row if name not in self.columns}
        for name, column in self.columns.items():
            column.append(row.get(name))

    def including(self, row: Mapping[str, Any]) -> dict[str, list[Any]]:
        """A copy of the columns that ends with `row`."""
        copy = History()
        copy.columns = {name: list(column) for name, column in self.columns.items()}
        if row["evaluations"] > self.evaluations:
            copy.add(row)
        return copy.columns

    def sample(self, outcomes: Outcomes, before: int) -> None:
        """Keep every `stride`-th individual's end point. `before` were evaluated before these."""
        ends = outcomes.info.get("final_position", outcomes.behaviour).reshape(len(outcomes), -1)
        first = -before % self.stride
        numbers = range(before + first + 1, before + len(ends) + 1, self.stride)
        points = np.zeros((len(numbers), 3))
        points[:, 0], points[:, 1 : 1 + ends.shape[1]] = numbers, ends[first :: self.stride, :2]
        self.points = np.concatenate((self.points, points))
        while len(self.points) > MOST_END_POINTS:
            self.points, self.stride = self.points[::2], self.stride * 2

    @property
    def end_points(self) -> dict[str, list[Any]]:
        number, x, y = self.points.T
        return {"evaluation": number.astype(int).tolist(), "x": _short(x), "y": _short(y)}


def _short(values: np.ndarray) -> list[float]:
    return values.round(3).tolist()
