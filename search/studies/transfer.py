"""Champions tested on other environments than those in which they evolved."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from search.environments.environment import Environment, Source
from search.errors import SearchError, check_count
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measure, Measures
from search.evaluation.referee import standard_error
from search.genomes.batch import Genomes
from search.genomes.genome import Genome

EPISODES = 100


def assess(
    genomes: Sequence[Genome],
    env: Source,
    *,
    episodes: int = EPISODES,
    seed: int = 0,
    fitness: Measure | None = None,
    solved: Measure | None = None,
) -> list[dict[str, Any]]:
    """A row for each genome: its mean `fitness`, the `fitness_error` and its `success_rate`.

    Args:
        genomes: they all play the same episodes.
        env: an environment, its id, or a function that makes it.
        episodes: how many each plays. One is enough where the task declares itself deterministic.
        seed: the first episode's; the others count up from it.
        fitness, solved: as for `Search`.
    """
    first = check_count("seed", seed, 0)
    measures = Measures(behaviour=lambda episode: 0, solved=solved, fitness=fitness)
    environment = Environment(env)
    with contextlib.closing(Evaluator(environment, measures, episodes, "auto", 1)) as evaluator:
        environment.survey()
        seeds = range(first, first + (1 if environment.seedless else evaluator.episodes))
        return [_assess(genome.normalised(), evaluator, list(seeds)) for genome in genomes]


def _assess(genome: Genome, evaluator: Evaluator, seeds: list[int]) -> dict[str, Any]:
    evaluator.policies.check(genome.shape)
    played, error = evaluator.evaluate(Genomes.of([genome.genes], genome.shape), seeds, False)
    if error is not None:
        raise error
    assert played is not None
    return {
        "fitness": float(played.fitness.mean()),
        "fitness_error": standard_error(played.fitness),
        "success_rate": float(played.averaged(1, evaluator.threshold).solved.mean()),
    }


def measures_of(settings: Mapping[str, Any], **given: Any) -> dict[str, Any]:
    """The `fitness` and `solved` that a stored search went by, but for those given."""
    measures = {key: settings[key] for key in ("fitness", "solved")} | given
    for key, measure in measures.items():
        if isinstance(measure, dict):
            raise SearchError(
                f"{key} was a function of your own, which is not stored: "
                f"test from Python, and pass it again as {key}="
            )
    return measures
