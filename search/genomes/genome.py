"""One genome, as users hold it: saved as JSON, run as a policy, converted to neat-python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from search.errors import SearchError
from search.files import PathLike, read_versioned, write_json
from search.films import Film, Source, film_episode
from search.genomes import neat_format, record
from search.genomes.export import write_module
from search.genomes.genes import Shape, Table
from search.genomes.policy import NOT_FINITE, Policies, Policy, networks_of, not_finite
from search.genomes.spaces import spaces_of

FORMAT = 2


@dataclass(frozen=True, eq=False, repr=False)
class Genome:
    """A network's genes. Any input scaling is already in its weights."""

    genes: np.ndarray
    """Packed; `nodes` and `links` are the readable form."""
    shape: Shape
    """Its `inputs`, its `outputs`, and whether it is `feed_forward`."""
    environment: dict[str, Any] | None = None
    """The environment that a champion evolved in: its `id` and `kwargs`."""

    @property
    def nodes(self) -> list[dict[str, Any]]:
        """The outputs and hidden nodes: id, bias, response, activation, aggregation."""
        return msgspec.to_builtins(record.nodes_of(self.genes, self.shape.outputs))

    @property
    def links(self) -> list[dict[str, Any]]:
        """source, target, weight, enabled. Inputs are numbered -1, -2 and so on."""
        return msgspec.to_builtins(record.links_of(self.genes))

    def policy(self, env: gymnasium.Env) -> Policy:
        """A fresh function from observation to action, for one episode of `env`."""
        policies = Policies(*spaces_of(env))
        policies.check(self.shape)
        return policies.of(self._table())(0)

    def film(self, env: Source, seed: int = 0) -> Film:
        """One episode as a `Film`, in an environment that can render "rgb_array", or its id."""
        return film_episode(env, self.policy, seed)

    def network(self) -> Callable[[ArrayLike], np.ndarray]:
        """A fresh function from an array of inputs to an array of outputs.

        A recurrent network makes one pass a call and remembers its nodes' values, so a signal
        takes one call for each link on its way. Sigmoid outputs lie between 0 and 1.
        """
        activate, given, outputs, _ = networks_of(self._table())(0)

        def network(inputs: ArrayLike) -> np.ndarray:
            numbers = np.asarray(inputs)
            if numbers.shape != given.shape or numbers.dtype.kind not in "biuf":
                raise SearchError(
                    f"the network takes {len(given)} numbers as inputs, not {inputs!r:.60}"
                )
            given[...] = numbers
            if activate() == NOT_FINITE:
                raise not_finite(given)
            return outputs.copy()

        return network

    def export(self, path: PathLike, env: gymnasium.Env) -> None:
        """Write a module that needs only NumPy, whose `Policy()` acts as `policy(env)` does."""
        write_module(path, self._table(), *spaces_of(env))

    def to_neat(self) -> tuple[Any, Any]:
        """A `neat.DefaultGenome` that computes the same, and its `neat.Config`."""
        return neat_format.export(self.genes, self.shape)

    @staticmethod
    def from_neat(genome: Any, config: Any) -> Genome:
        """A neat-python genome as one of ours."""
        table = neat_format.from_neat([genome], config)
        return Genome(table.genes, table.shape)

    def to_dict(self) -> dict[str, Any]:
        """The shape, the nodes and the links."""
        return {**self.shape._asdict(), "nodes": self.nodes, "links": self.links}

    def normalised(self) -> Genome:
        """The genome as it would be once saved and loaded, so that both seed a search alike."""
        return _from_dict({"environment": self.environment, **self.to_dict()})

    def save(self, path: PathLike) -> None:
        """Write it as JSON."""
        write_json(path, "genome", FORMAT, {"environment": self.environment, **self.to_dict()})

    @staticmethod
    def load(path: PathLike) -> Genome:
        """Read a file that `save` wrote."""
        version, plain = read_versioned(path, "genome", FORMAT)
        try:
            genome = _from_dict(plain)
        except SearchError as error:
            raise SearchError(f"{path}: {error}") from None
        if version == 1:
            return Genome(record.uncentred(genome.genes), genome.shape, genome.environment)
        return genome

    def _table(self) -> Table:
        return Table(self.genes, np.array([[0, len(self.genes)]]), self.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Genome) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        inputs, outputs, _ = self.shape
        hidden, links = len(self.nodes) - outputs, sum(link["enabled"] for link in self.links)
        return f"<Genome: {inputs} inputs, {outputs} outputs, {hidden} hidden, {links} links>"


def _from_dict(plain: dict[str, Any]) -> Genome:
    parsed = record.parse(plain)
    return Genome(record.genes_of(parsed), parsed.shape, parsed.environment)
