"""The genomes that `start_from` names."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from search.errors import SearchError
from search.files import PathLike
from search.genomes.batch import Genomes
from search.genomes.genome import Genome

CHAMPION = "champion.json"  # in a run directory

Seeds = Genome | Genomes | PathLike | Sequence[Genome | PathLike]


def load_seeds(start_from: Seeds | None) -> list[Genome]:
    if start_from is None:
        return []
    if isinstance(start_from, str) or not isinstance(start_from, Iterable):
        return load_seeds([start_from])
    seeds = [_load(item) for item in start_from]
    if len({genome.shape for genome in seeds}) > 1:
        raise SearchError("the genomes in start_from differ in shape")
    return [genome.normalised() for genome in seeds]


def _load(item: object) -> Genome:
    if isinstance(item, Genome):
        return item
    if not isinstance(item, str | os.PathLike):
        raise SearchError(f"start_from takes genomes, their files or run directories, not {item!r}")
    return Genome.load(Path(item, CHAMPION) if Path(item).is_dir() else item)
