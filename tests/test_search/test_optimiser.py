"""Ask and tell, restarts and descent."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_ENGINES, Homesick, Walk

from search import (
    MCNS,
    STRATEGIES,
    Batch,
    Blend,
    Engine,
    EvolutionStrategy,
    Fitness,
    Gaussian,
    Genomes,
    Grid,
    Latest,
    MapElites,
    Mutation,
    Noveleat,
    Novelty,
    Optimiser,
    Proposer,
    RandomSearch,
    RunDirectory,
    Search,
    SearchError,
    Species,
    SteadyState,
    Verdict,
)  # fmt: skip

SMALL = SteadyState(population=16, batch=8)


def turn(optimiser, batches):
    for _ in range(batches):
        outputs = np.array([genome.network()([1, -1]) for genome in optimiser.ask()])
        optimiser.tell(-abs(outputs[:, 0] - 0.9), outputs, outputs[:, 1] > 0.3)
    return optimiser


@pytest.mark.parametrize("engine", SMALL_ENGINES.values(), ids=SMALL_ENGINES)
@pytest.mark.parametrize("kind", STRATEGIES.values(), ids=STRATEGIES)
def test_saving_changes_nothing(kind, engine):
    whole = turn(Optimiser(2, 2, kind(), engine, seed=1), 3)
    whole.ask()
    whole.save("saved.npz")
    copies = Optimiser.load("saved.npz"), pickle.loads(pickle.dumps(whole))
    turn(whole, 3)
    assert -abs(whole.best.network()([1, -1])[0] - 0.9) == whole.best_fitness
    for copy in copies:
        assert list(turn(copy, 3).ask()) == list(whole.ask())
        assert copy.best == whole.best


def test_a_users_strategy_is_loaded_into_a_fresh_one():
    whole = turn(Optimiser(2, 2, Homesick(), SMALL, seed=1), 3)
    whole.save("saved.npz")
    with pytest.raises(SearchError, match="Homesick"):
        Optimiser.load("saved.npz")
    loaded = Optimiser.load("saved.npz", Homesick())
    assert list(turn(loaded, 12).ask()) == list(turn(whole, 12).ask())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0] * 7, [0] * 7, [1] * 7), "7 rows, but the batch has 8"),
        (([np.nan] * 8, [[0, 0]] * 8, [1] * 8), "fitness .*NaN"),
        (([[0, 0]] * 8, [[0, 0]] * 8, [1] * 8), "one value"),
        (([0] * 8, None, [1] * 8), "MCNS needs a behaviour"),
        (([0] * 8, [[0, 0]] * 8), "MCNS needs viable"),
        (([0] * 8, [[0, 0, 0]] * 8, [1] * 8), "changed shape"),
        (([0] * 8, [[0, 0]] * 8, [0.5] * 8), "viable must be true or false, not 0.5"),
        (([0] * 8, [[0, 0]] * 8, [-1] * 8), "viable must be true or false, not -1"),
        ((["1"] * 8, [[0, 0]] * 8, [1] * 8), "fitness must be numbers"),
        (([1j] * 8, [[0, 0]] * 8, [1] * 8), "fitness must be numbers"),
        (([0] * 8, [[0, 0]] * 7 + [[0]], [1] * 8), "behaviour must be numbers"),
    ],
)
def test_a_wrong_call_changes_nothing(arguments, message):
    optimiser, sound = (turn(Optimiser(2, 2, MCNS(), SMALL, seed=1), 1) for _ in range(2))
    with pytest.raises(SearchError, match="call ask"):
        optimiser.tell(*arguments)
    optimiser.ask()
    with pytest.raises(SearchError, match=message):
        optimiser.tell(*arguments)
    assert list(turn(optimiser, 2).ask()) == list(turn(sound, 2).ask())


def test_fitness_alone_is_enough_only_where_it_is():
    for engine in (SMALL, MapElites(population=16)):
        optimiser = Optimiser(1, 1, Fitness(), engine)
        batch = optimiser.ask()
        if engine is SMALL:
            optimiser.tell(range(16))
            assert optimiser.best == batch[15]
        else:
            with pytest.raises(SearchError, match="MapElites needs a behaviour"):
                optimiser.tell(range(16))


def restarts_at(strategy, patience, size, batches):
    """The numbers, from 1, of the batches that end an attempt. Each is (fitness, viable)."""
    engine = SteadyState(population=size, patience=patience, patience_growth=1.4)
    optimiser, numbers = Optimiser(1, 1, strategy, engine, seed=0), []
    for number, (fitness, viable) in enumerate(batches, 1):
        optimiser.ask()
        optimiser.tell(np.full(size, fitness), np.arange(size), np.full(size, viable))
        if optimiser.report()["restarts"] > len(numbers):
            numbers.append(number)
            assert not optimiser.report().get("archive")
    return numbers


@pytest.mark.parametrize("strategy", [Novelty(), Blend(), RandomSearch(), Homesick()])
def test_every_strategy_restarts(strategy):
    """After 100, 140 and 196 newcomers, in batches of 14."""
    assert restarts_at(strategy, 100, 14, [(0, True)] * 35) == [8, 18, 32]


@pytest.mark.parametrize("name", SMALL_ENGINES)
def test_every_engine_restarts(name):
    engine = type(SMALL_ENGINES[name])
    optimiser = Optimiser(2, 2, Novelty(), engine(population=16, patience=100), seed=0)
    while not optimiser.report()["restarts"]:
        turn(optimiser, 1)
    restarted_at = optimiser.evaluations
    assert turn(optimiser, 1).pool.born.min() > restarted_at
    assert not optimiser.pool.parents.any()


def test_a_population_is_kept_while_its_fitness_climbs():
    heights = [*range(20), *[19] * 9]
    assert restarts_at(Fitness(), 50, 10, [(height, True) for height in heights]) == [25]


def test_a_population_larger_than_the_patience_breeds():
    engine = SteadyState(population=300, patience=100)
    result = Search(Walk(), Novelty(), engine=engine, seed=0).run(1400)
    assert result.details["restarts"] == 0
    assert result.pool.parents.any()


@pytest.mark.parametrize(("barren", "restart"), [(0, 6), (2, 8), (7, 14)])
def test_viability_is_used_at_least_as_long_as_it_took_to_find(barren, restart):
    """Batches of 10 and a patience of 60. Nobody is viable in the first `barren` batches."""
    batches = [(0, batch >= barren) for batch in range(restart)]
    assert restarts_at(MCNS(), 60, 10, batches) == [restart]


@pytest.mark.parametrize("engine", SMALL_ENGINES.values(), ids=SMALL_ENGINES)
@pytest.mark.parametrize("noise", [0, 0.3])
def test_descent(engine, noise):
    if isinstance(engine, EvolutionStrategy):  # so that a row is one episode, and not a mean
        engine = dataclasses.replace(engine, most_repeats=1)

    def search(out=None):
        strategy = Noveleat(threshold=-2, buffer_size=2)
        return Search(Walk(noise), strategy, engine=engine, seed=0, record=True, out=out)

    search("run").run(101)
    result, whole = search("run").run(403), search().run(403)
    table = pd.DataFrame(result.individuals)
    assert list(table) == ["born", "parent", "mate", "fitness", "behaviour", "viable"]
    assert np.asarray(result.individuals["behaviour"]).shape == (403, 2)
    for name in table:
        assert np.array_equal(result.individuals[name], whole.individuals[name])
        assert np.array_equal(RunDirectory("run").lineage()[name], whole.lineage()[name])
    assert table.fitness.to_list() == [-np.hypot(x - 2, y - 1) for x, y in table.behaviour]
    assert (table.born <= table.index + 1).all()
    assert noise or table.born.is_unique
    assert ((table.parent < table.born) & (table.mate < table.born)).all()
    line = pd.DataFrame(result.lineage())
    assert line.parent.to_list() == [0, *line.born[:-1]]
    assert line.born.iloc[-1] == result.champion_born
    assert len(line) > 1


def test_a_parent_is_whom_the_child_resembles():
    engine = SteadyState(population=16, batch=8, mutate_only=1, power=0.01, add_node=0, add_link=0)
    optimiser = Optimiser(2, 2, Novelty(), engine, seed=0, record=True)
    founders = [genome.genes["value"] for genome in optimiser.ask()]
    children = [genome.genes["value"] for genome in turn(optimiser, 1).ask()]
    nearest = [1 + np.abs(np.array(founders) - child).sum(1).argmin() for child in children]
    assert turn(optimiser, 1).individuals["parent"][16:].tolist() == nearest
    assert not optimiser.individuals["mate"].any()


def test_a_gaussian_feeds_a_grid():
    engine = Engine(Gaussian(), Grid(bins=8, bounds=[(-4, 4), (-4, 4)]))
    result = Search(Walk(), Fitness(), engine=engine, seed=0).run(1500)
    assert result.details["coverage"] > 0.5


@pytest.mark.parametrize("rule", [Species(), Grid(), Latest()], ids=repr)
@pytest.mark.parametrize(
    "proposer", [Mutation(population=16), Gaussian()], ids=["mutation", "gaussian"]
)
def test_any_pair_can_be_saved_and_goes_on(proposer, rule):
    whole = turn(Optimiser(2, 2, Novelty(), Engine(proposer, rule, patience=90), seed=1), 3)
    whole.save("saved.npz")
    assert list(turn(Optimiser.load("saved.npz"), 9).ask()) == list(turn(whole, 9).ask())


class Jitter(Proposer):
    population = 16

    def propose(self, pool, rule):
        if pool is None:
            size = 16, self.shape.outputs, 1 + self.shape.inputs
            return Batch.of(Genomes.linear(self.rng.normal(0, 0.1, size)))
        parents = pool.genomes[rule.parents(pool, 16)[:, 0]]
        return Batch.of(parents.with_weights(self.rng.normal(parents.weights, 0.05)), parents)


def test_a_users_proposer_climbs_and_resumes():
    def search(out=None):
        return Search(Walk(), Fitness(), engine=Engine(Jitter(), Species()), seed=0, out=out)

    search("run").run(101)
    assert search("run").run(800) == (whole := search().run(800))
    assert whole.fitness > -0.1  # standing still scores -2.2


def test_a_linear_genome_by_hand():
    (genome,) = Genomes.linear([[[0.1, 0.2, -0.3], [0, 0, 1]]])
    sums = np.array([0.1 + 0.2 * 2 - 0.3 * 0.5, 0.5])
    assert genome.network()([2, 0.5]) == pytest.approx(1 / (1 + np.exp(-5 * sums)))


class Doubled:
    climbs = True

    def judge(self, pool):
        return Verdict(2 * pool.fitness, follows_fitness=True)


class Renamed(Fitness):
    pass


@pytest.mark.parametrize("strategy", [Doubled(), Renamed()], ids=["doubled", "subclass"])
@pytest.mark.parametrize("engine", [None, SteadyState(population=16, patience=100)])
def test_whatever_follows_fitness_searches_as_fitness_does(strategy, engine):
    ours, theirs = (
        Search(Walk(0.1), each, engine=engine, seed=0).run(700) for each in (Fitness(), strategy)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"viable": [0.3] * 16}, "true or false"),
        ({"score": ["1"] * 16}, "must be numbers"),
        ({"score": [1] * 15}, "one score for each"),
        ({"restart": True}, "one or more genomes"),
    ],
)
def test_a_wrong_verdict_is_refused(change, message):
    class Wrong:
        def judge(self, pool):
            return Verdict(pool.fitness)._replace(**change)

    with pytest.raises(SearchError, match=message):
        turn(Optimiser(2, 2, Wrong(), SMALL), 1)


def test_an_optimiser_starts_from_given_genomes():
    best = turn(Optimiser(2, 2, Fitness(), SMALL, seed=0), 3).best
    best.save("best.json")
    assert Optimiser(2, 2, Fitness(), start_from="best.json").ask()[0] == best
    with pytest.raises(SearchError, match="2 inputs and 2 outputs"):
        Optimiser(3, 2, Fitness(), start_from=best)
