"""What every grid format becomes first: a symbol in each cell. A legend then gives each a role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mazenav_gym.mazes.checks import MazeError, Point
from mazenav_gym.mazes.formats.draft import FREE, GOAL, START, WALL, Draft, Hints
from mazenav_gym.mazes.formats.margin import closed_margin
from mazenav_gym.mazes.grid import CELL, Grid, check_size, where_cells_are

USUAL_MARKS = {
    **dict.fromkeys("#█", WALL),
    **dict.fromkeys(" .\N{NO-BREAK SPACE}", FREE),
    **dict.fromkeys("SsAa", START),
    **dict.fromkeys("GgEeFfBb", GOAL),
}
WORDY = 4  # so many unknown symbols in a line, or letters in a symbol, are text and not marks


@dataclass(frozen=True)
class Sheet:
    """`codes` (rows, columns) index `symbols`. `lines` is each row's line, in a text file."""

    symbols: Sequence[str]
    codes: np.ndarray
    lines: Sequence[int] = ()
    thin_walls: np.ndarray | None = None
    blank: str | None = " "
    """The symbol for nothing drawn, of which a margin is made."""

    @classmethod
    def of(cls, rows: Mapping[int, Sequence[str]], thin_walls: np.ndarray | None = None) -> Sheet:
        """From each line's symbols. Editors trim spaces, so a short row ends in them."""
        width = max(map(len, rows.values()))
        check_size(len(rows), width)
        index: dict[str, int] = {}
        padded = ([*row, *" " * (width - len(row))] for row in rows.values())
        codes = [[index.setdefault(symbol, len(index)) for symbol in row] for row in padded]
        return cls(list(index), np.array(codes), list(rows), thin_walls)

    def draft(self, usual: Mapping[str, str], hints: Hints) -> Draft:
        """The maze, with the hints' legend taking the place of the format's `usual` one."""
        roles = self.roles(usual, hints)
        cells = {role: np.equal(roles, role)[self.codes] for role in (WALL, START, GOAL)}
        grid = Grid(cells[WALL], hints.cell or CELL, self.thin_walls)
        starts = [hints.start] if hints.start else grid.middles(cells[START])
        goals = hints.goals or grid.middles(cells[GOAL])
        _check_ends(starts, goals, grid.cell)
        if self.blank in self.symbols and self.thin_walls is None:
            last = np.subtract(self.codes.shape, 1)
            ends = (np.array([starts[0], *goals])[:, ::-1] // grid.cell).clip(0, last).astype(int)
            blank = self.codes == self.symbols.index(self.blank)
            walls = closed_margin(cells[WALL], blank, list(map(tuple, ends)))
            grid = grid if walls is cells[WALL] else Grid(walls, grid.cell, None)
        return Draft(grid.table(starts[0], goals), {})

    def roles(self, usual: Mapping[str, str], hints: Hints) -> list[str]:
        """The role of each symbol."""
        legend = {**usual, **hints.legend}
        unknown = [code for code, symbol in enumerate(self.symbols) if symbol not in legend]
        if unknown:
            raise self._ask_about(unknown)
        for role, given in ((START, hints.start), (GOAL, hints.goals)):
            marks = [symbol for symbol in self.symbols if legend[symbol] == role]
            unsure = [symbol for symbol in marks if symbol not in hints.legend]
            if len(marks) > 1 and unsure and not given:
                raise MazeError(
                    f"{' and '.join(map(repr, marks))} could each mark a {role}; "
                    f"say what each means, as in {legend_hint(unsure[0], role)}"
                )
        return [legend[symbol] for symbol in self.symbols]

    def _ask_about(self, unknown: list[int]) -> MazeError:
        row, column = np.argwhere(np.isin(self.codes, unknown))[0]
        place = f"line {self.lines[row]}" if self.lines else f"row {row}, column {column}"
        symbol = self.symbols[self.codes[row, column]]
        is_text = np.isin(unknown, self.codes[row]).sum() >= WORDY or len(symbol) >= WORDY
        if self.lines and (is_text or not symbol.isprintable()):
            return MazeError(
                f"{place}: with {symbol!r:.30}, this is not a row of a maze in any known format"
            )
        return MazeError(
            f"{place}: is {symbol!r} a wall, free, the start or a goal? "
            f"Say so, as in {legend_hint(symbol, WALL)}"
        )


def legend_hint(symbol: str, role: str) -> str:
    table = {symbol: role}
    option = f"env.legend.{symbol}={role}" if symbol.isalnum() else f'"env.legend={table}"'
    return f"legend={table} or --set {option}"


def _check_ends(starts: Sequence[Point], goals: Sequence[Point], cell: float) -> None:
    problems, keywords, options = [], [], []
    if len(starts) != 1:
        problems.append(f"{len(starts)} starts" if starts else "no start")
        keywords.append("start=(X, Y)")
        options.append("--set env.start=X,Y")
    if not goals:
        problems.append("no goal")
        keywords.append("goals=[(X, Y)]")
        options.append("--set env.goals=X,Y")
    if problems:
        raise MazeError(
            f"the file marks {' and '.join(problems)}: give {', '.join(keywords)}, "
            f"or {' '.join(options)}; {where_cells_are(cell)}"
        )
