"""Whether a resumed search still has the task and the measures with which it was saved.

A checkpoint holds only the names of the user's code. So the survey's probe and the search's last
few episodes are played again, and a difference that chance cannot explain is refused.
"""

import inspect

import numpy as np

from search.environments.survey import Fingerprint
from search.errors import SearchError
from search.evaluation.evaluator import SAMPLED, Evaluator, Sample
from search.genomes.batch import Genomes

MEASURES = ("fitness", "behaviour", "criterion", "test of success")


def check_same_task(
    evaluator: Evaluator, fingerprint: Fingerprint, solver: Genomes | None, place: object
) -> None:
    """Raise a `SearchError` if the run stored at `place`, with this first solver, had another."""
    environment = evaluator.environment
    environment.check_is(fingerprint, f"is not the task of {place}")
    functions = [measure for measure in vars(evaluator.measures).values() if callable(measure)]
    if not all(map(inspect.isroutine, functions)):  # an object may have state, which would move on
        return
    repeats = functions if environment.deterministic else fingerprint
    if repeats and (name := _changed_measure(evaluator) or _changed_verdict(evaluator, solver)):
        raise SearchError(f"{place} was made with another {name}; choose another directory")


def _changed_measure(evaluator: Evaluator) -> str | None:
    samples, environment = evaluator.state.samples, evaluator.environment

    def replayed() -> list[list[np.ndarray]]:
        return [
            Sample.of(old.genomes, old.seeds, evaluator.backend.run_whole(old.genomes, old.seeds))
            .columns for old in samples
        ]  # fmt: skip

    now = replayed()
    changed = _differences([sample.columns for sample in samples], now)
    # One episode may once have had a stroke of luck that no replay meets again.
    if changed.any(0).sum() < 2:
        return None
    if environment.surveyor.always(
        environment.to_step(), lambda: not _differences(now, replayed()).any()
    ):
        return MEASURES[changed.any(1).argmax()]
    return None


def _differences(first: list[list[np.ndarray]], second: list[list[np.ndarray]]) -> np.ndarray:
    """Shape (measures, episodes): where two plays of the samples differ."""
    tables = [np.zeros((len(MEASURES), 0), bool)]
    for ours, theirs in zip(first, second, strict=True):
        count = len(ours[0])
        table = np.ones((len(MEASURES), count), bool)
        for row, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            if one.shape == other.shape:
                table[row] = ~np.isclose(one, other).reshape(count, -1).all(1)
        tables.append(table)
    return np.hstack(tables)


def _changed_verdict(evaluator: Evaluator, solver: Genomes | None) -> str | None:
    if solver is None or not callable(evaluator.measures.solved):
        return None
    rows = evaluator.backend.run_whole(solver, list(range(SAMPLED)))
    return None if rows.averaged(1, evaluator.threshold).solved.any() else MEASURES[-1]
