"""Choosing a backend, and turning its episodes into one outcome for each individual."""

from collections.abc import Sequence

import numpy as np

from search.errors import SearchError, check_choice, check_count
from search.evaluation.backend import Backend, CutShort
from search.evaluation.environment import Environment
from search.evaluation.fused import Fused
from search.evaluation.measures import Measures, average
from search.evaluation.stepped import Stepped
from search.genomes.genes import Genomes
from search.pool import Outcomes, check_behaviour_size

MAX_EPISODES = 10_000
MAX_WORKERS = 1024


class Evaluator:
    """`backend` runs the search. `reference`, the Gymnasium environment, has the last word."""

    def __init__(
        self,
        environment: Environment,
        measures: Measures,
        episodes: int | None,
        backend: str,
        workers: int,
    ) -> None:
        check_choice("backend", backend, ("auto", "compiled", "gymnasium"))
        check_count("workers", workers, 1, MAX_WORKERS)
        episodes = environment.episodes if episodes is None else episodes
        self.episodes = check_count("episodes", episodes, 1, MAX_EPISODES)
        self.deterministic = environment.deterministic
        self.facts = environment.facts(own_behaviour=measures.behaviour is not None)
        stepped = Stepped(environment.env, measures, environment.time_limit)
        self.policies = stepped.policies
        self.reference: Backend = stepped
        self.backend: Backend = stepped
        if environment.kernel and backend != "gymnasium":
            self.backend = Fused(environment.kernel, measures, environment.time_limit, workers)
        elif backend == "compiled":
            cause = f"it would bypass {', '.join(environment.additions)}"
            raise SearchError(
                "the compiled backend cannot run this environment: "
                + (cause if environment.additions else "it offers no compiled kernel")
            )
        elif workers > 1:
            from search.evaluation.processes import Processes

            processes = Processes(environment.portable(), measures, workers)
            self.backend = self.reference = processes
        self._behaviour_size: int | None = None

    def draw_seeds(self, rng: np.random.Generator, count: int) -> list[int]:
        return [0] * count if self.deterministic else rng.integers(2**31, size=count).tolist()

    def evaluate(
        self, genomes: Genomes, seeds: Sequence[int]
    ) -> tuple[Outcomes | None, Exception | None]:
        """The outcomes of as many genomes as could be run, and the error that stopped the rest."""
        error = None
        try:
            rows = self.backend.run(genomes, seeds)
        except CutShort as cut:
            error = cut.error
            if cut.finished is None or len(cut.finished) < len(seeds):
                return None, error
            rows = cut.finished.take(np.arange(len(cut.finished) // len(seeds) * len(seeds)))
        size = rows.behaviour.shape[1]
        check_behaviour_size(self._behaviour_size or size, size)
        self._behaviour_size = size
        return average(rows, len(seeds), self.facts.reward_threshold), error
