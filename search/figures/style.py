"""What the figures share: their size, their colours, their legend, and how they are shown."""

import io
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from search.errors import SearchError
from search.files import PathLike, write_bytes

Size = float | tuple[float, float] | None
"""In inches: a width, a width and a height, or None for the figure's own."""

FORMATS = ("png", "pdf", "svg", "jpg", "jpeg", "webp")
SMALLEST, LARGEST = 2, 30  # inches
DOTS_PER_INCH, SCREEN_DOTS_PER_INCH = 200, 96
INK, FAINT = "#262A33", "#C3C6CC"
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For users' names, which must not be read as mathematics."""
CLOCKS = {"evaluations": "Evaluations", "steps": "Environment steps"}


class InlineFigure(Figure):
    """A figure that a notebook shows as a picture, whether or not pyplot is in use."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        width = round(self.get_figwidth() * SCREEN_DOTS_PER_INCH)
        return _render(self, "png"), {"width": width}


class SeriesStyle(NamedTuple):
    """How one series is drawn. Its dashes, marker and hatching tell it apart in grey."""

    colour: str
    dashes: Any
    marker: str
    hatch: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "marker": self.marker}


# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
BLUE, ORANGE = COLOURS[:2]
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv"
HATCHES = ("///", "\\\\\\", "|||", "...")


def series_style(number: int) -> SeriesStyle:
    """The style of a figure's series number 0, 1, 2 and so on."""
    return SeriesStyle(
        *(options[number % len(options)] for options in (COLOURS, DASHES, MARKERS, HATCHES))
    )


def new_figure(
    size: Size, own: tuple[float, float], count: int = 1, columns: int = 1, shared: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels. Given only a width, it keeps the shape of its `own` size."""
    if isinstance(size, Sequence):
        width, height = size
    else:
        width = own[0] if size is None else size
        # Text does not shrink with the figure, so a narrow one is a little taller than its shape.
        height = own[1] * max(width / own[0], math.sqrt(width / own[0])) if width > 0 else 0
    if not (SMALLEST <= width <= LARGEST and 0 < height <= 4 * LARGEST):
        raise SearchError(
            f"a size is in inches, with a width of {SMALLEST} to {LARGEST}: not {size}"
        )
    figure = InlineFigure((width, height), layout="compressed")
    columns = min(columns, count)
    grid = figure.add_gridspec(math.ceil(count / columns), columns)
    panels: list[Axes] = []
    for number in range(count):
        like = panels[0] if shared and panels else None
        axes = figure.add_subplot(grid[number], sharex=like, sharey=like)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize="small")
        panels.append(axes)
    return figure, panels


def add_legend(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    """A legend of (handle, label) under the panels, in as many columns as fit."""
    handles, labels = zip(*entries, strict=True)
    for columns in range(len(entries), 0, -1):
        legend = figure.legend(
            handles,
            ["-"] * len(handles),  # Matplotlib would hide a label that begins with "_"
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize="small",
            columnspacing=1.2,
            handlelength=2.8,
            handleheight=1.2,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **AS_TEXT)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def add_title(axes: Axes, text: str) -> None:
    """A panel's title, wrapped to its width."""
    spec = axes.get_subplotspec()
    assert spec is not None
    inches = axes.figure.bbox.width / axes.figure.dpi / spec.get_gridspec().ncols
    lines = [textwrap.fill(line, int(10 * inches) + 1) for line in text.split("\n")]
    axes.set_title("\n".join(lines), fontsize="medium", **AS_TEXT)


def add_colour_bar(axes: Axes, colours: ScalarMappable, label: str, counts: bool = False) -> None:
    """A colour bar beside a panel."""
    bar = axes.figure.colorbar(colours, ax=axes, label=label, shrink=0.85, pad=0.03)
    bar.ax.tick_params(labelsize="small")
    if counts:
        count_ticks(bar.ax.yaxis)


def count_ticks(axis: Axis) -> None:
    """Give an axis of counts a few short ticks: 0, 50k, 100k."""
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))


def _short(count: float) -> str:
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= unit:
            return f"{count / unit:g}{letter}"
    return f"{count:g}"


def save(figure: Figure | None, path: PathLike) -> None:
    """Write a figure whole, or not at all, in the format that the path's suffix names."""
    if figure is None:
        raise SearchError(f"{path}: there is no figure to save, since it had nothing to show")
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise SearchError(f"{path}: a figure's name must end in .{', .'.join(FORMATS)}")
    write_bytes(path, _render(figure, suffix))


def _render(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
        figure.savefig(file, format=suffix, dpi=DOTS_PER_INCH)
    return file.getvalue()
