"""An evaluated batch joins the living population."""

import numpy as np

from search.pool import Brood, Facts, Outcomes, Pool

ONCE = np.ones(1, np.int64)


def gather(
    elders: Pool | None,
    brood: Brood,
    outcomes: Outcomes,
    *,
    evaluations: int,
    population: int,
    rng: np.random.Generator,
    facts: Facts,
) -> Pool:
    """The elders and then the children. `outcomes` may cover only the start of the brood."""
    size = len(outcomes.fitness)
    children = min(len(brood.parents), size)
    genomes, parents, members = brood.genomes, brood.parents, outcomes
    if children < len(genomes.born):
        genomes, parents = genomes[:children], parents[:children]
        members = outcomes.take(np.arange(children))
    columns, plays = members.columns(), ONCE.repeat(children)
    if elders is not None:
        genomes, columns = elders.genomes + genomes, elders.joined(members)
        parents = np.concatenate((elders.parents, parents))
        plays = np.concatenate((elders.plays, plays))
    pool = Pool(
        *columns,
        genomes=genomes,
        born=genomes.born,
        parents=parents,
        plays=plays,
        new=genomes.born > evaluations - size,
        evaluations=evaluations,
        population=population,
        rng=rng,
        facts=facts,
    )
    if children < size:
        again = np.arange(children, size)
        _blend(pool, pool.born.searchsorted(brood.genomes.born[again]), outcomes.take(again))
    return pool


def _blend(pool: Pool, rows: np.ndarray, again: Outcomes) -> None:
    """Numbers become means over all of a member's evaluations. Flags are the latest."""
    pool.plays[rows] += 1
    weight = 1 / pool.plays[rows]
    pool.fitness[rows] += weight * (again.fitness - pool.fitness[rows])
    pool.behaviour[rows] += weight[:, None] * (again.behaviour - pool.behaviour[rows])
    pool.solved[rows], pool.viable[rows] = again.solved, again.viable
