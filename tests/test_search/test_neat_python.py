import math
import pickle
import random
import re
import threading
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np
import pytest
from helpers import Walk
from hypothesis import given
from hypothesis import strategies as st

from search import (
    MCNS,
    Fitness,
    Generational,
    Genome,
    Noveleat,
    Novelty,
    Optimiser,
    Search,
    SearchError,
    Verdict,
    attach,
)
from search.engines.neat_python.genes import GENOMES
from search.engines.neat_python.population import Population
from search.engines.neat_python.reproduction import Breeding, spawn_exactly
from search.engines.neat_python.state import capture, restore
from search.files import write_json
from search.genomes.genes import Shape
from search.genomes.neat_config import DEFAULTS, build_config
from search.genomes.scaling import Scaling
from search.pool import Restart

RESTLESS = {
    "node_add_prob": 0.3,
    "node_delete_prob": 0.1,
    "conn_add_prob": 0.5,
    "conn_delete_prob": 0.1,
    "enabled_mutate_rate": 0.1,
    "weight_replace_rate": 0.1,
    "activation_options": "sigmoid tanh softplus",
    "activation_mutate_rate": 0.2,
    "aggregation_options": "sum product",
    "aggregation_mutate_rate": 0.2,
    "response_mutate_rate": 0.2,
    "response_mutate_power": 0.5,
    "response_max_value": 3,
    "compatibility_threshold": 1.5,
    "elitism": 1,
}


def edited(**values):
    text = DEFAULTS.read_text()
    for key, value in values.items():
        text, count = re.subn(rf"(?m)^{key} =.*", f"{key} = {value}", text)
        assert count == 1
    return text


def founded(crossover="fitter", seed=0, **values):
    live = Population(build_config(edited(**values), Shape(3, 2), 30), GENOMES[crossover], seed)
    live.reseed(Restart(), np.zeros(0))
    return live


def drift(live, generations):
    """Breeds by scores that have nothing to do with the genomes."""
    for _ in range(generations):
        born = 30 * live.generation + np.arange(1, 31)
        score = np.random.default_rng(live.generation).random(30)
        live.breed(born, score, Verdict(score, np.ones(30, bool), follows_fitness=True))
    return live


# Breeding


def test_stock_crossover_breeds_exactly_as_neat_python_does_on_the_global_stream():
    config = build_config(edited(**RESTLESS), Shape(3, 2), 30)
    plain = neat.Population(config, seed=7)
    breeding, members = (
        Breeding(config, plain.reproduction, plain.species, random),
        plain.population,
    )
    for generation in range(10):
        score = np.random.default_rng(generation).random(30)
        for genome, value in zip(members.values(), score, strict=True):
            genome.fitness = value
        members = breeding.breed(
            list(members.values()), generation, Verdict(score, score > -1, follows_fitness=True)
        ).members
        plain.species.speciate(config, members, generation)
    ours = drift(founded("stock", 7, **RESTLESS), 10)
    assert list(ours.genomes) == [Genome.from_neat(g, config) for g in members.values()]


@pytest.mark.parametrize("crossover", GENOMES)
@pytest.mark.parametrize("start", ["partial_direct 0.5", "fs_neat"])
def test_the_global_random_is_neither_read_nor_moved(crossover, start):
    def run():
        live = drift(founded(crossover, initial_connection=start, **RESTLESS), 6)
        live.reseed(Restart(live.genomes[:3]), np.zeros(3))
        return list(live.genomes)

    def draw():
        while not stop.is_set():
            random.random()

    before = random.getstate()
    alone, others = run(), []
    assert random.getstate() == before
    stop = threading.Event()
    threads = [threading.Thread(target=job) for job in (draw, lambda: others.append(run()))]
    for thread in threads:
        thread.start()
    others.append(run())
    stop.set()
    for thread in threads:
        thread.join()
    assert others == [alone, alone]


def test_links_wear_away_only_under_stock_crossover():
    def first_links_per_node(crossover):
        genomes = drift(founded(crossover, node_add_prob=0.1, conn_add_prob=0), 40).genomes
        hidden = np.array([len(genome.nodes) - 2 for genome in genomes])
        assert hidden.any()
        return genomes.links - hidden  # a split gains one link, or two if that was disabled

    assert first_links_per_node("fitter").min() >= 8  # 3 x 2, and two loops
    assert first_links_per_node("stock").mean() < 8


@given(st.integers(0, 999))
def test_our_distance_is_neat_pythons(seed):
    live = drift(founded(seed=seed, **RESTLESS), 4)
    first, *others = live.members.values()
    settings = live.config.genome_config
    for other in others:
        expected = neat.DefaultGenome.distance(first, other, settings)
        assert first.distance(other, settings) == pytest.approx(expected)


def test_links_mutate_at_the_configs_rates():
    live = founded(weight_init_mean=-5, weight_init_stdev=0, weight_replace_rate=0.1)
    settings, weights = live.config.genome_config, []
    link = live.members[1].connections[-1, 0]
    for _ in range(4000):
        link.weight = 7.9
        with live._breeding():
            link.mutate(settings)
        weights.append(link.weight)
    shares = [np.mean(np.array(weights) == value) for value in (7.9, -5, 8)]
    assert shares == pytest.approx([0.7, 0.1, 0.2 * 0.42], abs=0.02)  # P(N(0, 0.5) > 0.1) = 0.42


def test_a_child_has_its_first_parents_structure_and_both_parents_weights():
    still = {"weight_mutate_rate": 0, "node_add_prob": 0, "conn_add_prob": 0, "elitism": 2}
    live = founded(initial_connection="partial_direct 0.7", compatibility_threshold=99, **still)
    weights = [{k: c.weight for k, c in g.connections.items()} for g in live.members.values()]
    drift(live, 1)
    mixed = 0
    for child, (parent, mate) in zip(live.members.values(), live.parents, strict=True):
        first, second = weights[parent - 1], weights[(mate or parent) - 1]
        assert child.connections.keys() == first.keys()
        assert all(c.weight in (first[k], second.get(k)) for k, c in child.connections.items())
        mixed += any(c.weight != first[k] for k, c in child.connections.items())
    assert mixed > 15


@pytest.mark.parametrize("crossover", GENOMES)
def test_a_population_rebuilt_from_its_state_goes_on_alike(crossover):
    live, rebuilt = drift(founded(crossover, **RESTLESS), 5), founded(crossover, 1, **RESTLESS)
    restore(rebuilt, capture(live))
    untouched = drift(founded(crossover, **RESTLESS), 5)
    for population in live, rebuilt, untouched:
        population.reseed(Restart(population.genomes[:9]), np.arange(9))
        drift(population, 5)
    assert list(live.genomes) == list(rebuilt.genomes) == list(untouched.genomes)


def test_no_failure_is_a_parent():
    criterion = MCNS(lambda e: e.observation[0] > 3.9)
    search = Search(Walk(), criterion, engine=Generational(population=60), seed=0)
    mixed = 0
    for snapshot in search.steps(900):
        viable = set(snapshot.pool.born[snapshot.pool.viable])
        assert set(search.engine.proposer.state.parents.ravel()) - {0} <= viable or not viable
        mixed += 0 < len(viable) < 60
    assert mixed > 5


def test_spawn_counts_that_neat_python_gives_up_on():
    assert spawn_exactly([20, 2, 2, 2, 2], 25) == [17, 2, 2, 2, 2]
    assert spawn_exactly([10, 0], 10) == [9, 1]


# In an optimiser


def test_every_individual_descends_from_the_generation_before_until_a_restart():
    optimiser = Optimiser(2, 1, Fitness(), Generational(population=20, patience=50), 0, record=True)
    first = optimiser.ask()
    optimiser.tell(np.arange(20))
    assert optimiser.ask()[0] == first[19]  # the best elite
    for _ in range(5):
        optimiser.tell(np.zeros(len(optimiser.ask())))
    parents = optimiser.individuals["parent"].reshape(6, 20)
    assert (parents[1, 0], optimiser.individuals["mate"][20]) == (20, 0)
    assert [set((row - 1) // 20) for row in parents] == [{-1}, {0}, {1}, {2}, {3}, {-1}]
    assert optimiser.report()["restarts"] == 1


def test_elites_stay_the_same_networks_when_the_inputs_are_scaled_anew():
    optimiser = Optimiser(2, 1, Fitness(), Generational(population=20), 0)
    optimiser.state.scaling = Scaling(np.array([0.5, 0]), np.array([2.0, 3]))
    before = optimiser.ask()
    optimiser.state.scaling = Scaling(np.array([-1.0, 2]), np.array([0.5, 1]))
    optimiser.tell(-np.arange(20))
    for old, elite in zip(before[:10], optimiser.ask()[:10], strict=True):
        assert elite.genes["value"] == pytest.approx(old.genes["value"])


def seed_file(version, feed_forward, activation):
    node = {"id": 0, "bias": 0.5, "response": 1.0, "activation": activation, "aggregation": "sum"}
    link = {"source": -1, "target": 0, "weight": 0.1, "enabled": True}
    shape = {"inputs": 3, "outputs": 1, "feed_forward": feed_forward}
    record = {"environment": None, **shape, "nodes": [node], "links": [link]}
    write_json("seed.json", "genome", version, record)
    return "seed.json"


def test_a_seeds_kind_of_network_and_mapping_pass_to_its_offspring_across_a_resume():
    def run(evaluations, out):
        env, engine = gym.make("Pendulum-v1", max_episode_steps=3), Generational(population=10)
        search = Search(env, Fitness(), engine=engine, start_from=seed, seed=0, out=out)
        return list(search.run(evaluations).pool.genomes)

    seed = seed_file(1, True, "softplus")
    run(25, "run")
    genomes = run(60, "run")
    assert genomes == run(60, None)
    assert all(g.shape.feed_forward and not g.nodes[0]["centred"] for g in genomes)
    assert genomes[0].to_neat()[0].nodes[0].activation == "softplus"


# Configs


def test_a_users_own_feed_forward_config():
    tanh = {"activation_default": "tanh", "activation_options": "tanh"}
    text = edited(feed_forward=True, compatibility_threshold=0.01, **tanh)  # too many species
    Path("config").write_text(text)
    for config in ("config", build_config(text, Shape(9, 9))):
        result = Search(Walk(), Novelty(), engine=Generational(config, 30), seed=0).run(300)
        assert result.champion.shape == (2, 2, True)
        assert {node["activation"] for node in result.champion.nodes} == {"tanh"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited().replace("initial_connection", "initial_conection"), "is it 'initial_connection'"),
        (edited().replace("DefaultStagnation", "DefaultStagnaton"), "is it 'DefaultStagnation'"),
        (edited().replace("num_hidden = 0", ""), "num_hidden"),
        (edited().replace("[NEAT]", ""), "section"),
        (edited(pop_size="many"), "pop_size"),
        (edited(initial_connection="ful"), "initial_connection 'ful'"),
        (edited(initial_connection="partial"), "share"),
        (edited(activation_options="tanh leaky", activation_mutate_rate=0.01), "'leaky'"),
        (edited(aggregation_options="sum average", aggregation_default="random"), "'average'"),
        (edited(activation_default="sinc"), "'sinc'"),
        (edited(weight_init_stdev="nan"), "weight_init_stdev"),
        (edited(bias_mutate_power="inf"), "bias_mutate_power"),
        (edited(compatibility_threshold="nan"), "compatibility_threshold"),
        (edited(num_hidden="0\nbias_init_type = cauchy"), "bias_init_type"),
        (edited(species_fitness_func="best"), "species_fitness_func"),
        (edited(num_hidden=10**9), "genes"),
        (edited(num_hidden=1000, pop_size=10_000), "genes in all"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_config_is_refused_before_any_episode(text, message):
    with pytest.raises(SearchError, match=message):
        Search(Walk(), Fitness(), engine=Generational(text))


def test_what_public_configs_hold_is_accepted_quietly(capsys):
    text = edited(
        pop_size="20\ngenerations = 100",
        activation_default="relu",
        activation_options="gauss,  sin, tanh",
        aggregation_options="sum never_drawn",
        weight_max_value="inf",
        initial_connection="full",
        num_hidden=1,
    )
    search = Search(Walk(), Fitness(), engine=Generational(text + "[Mine]\nx = 1\n"), seed=0)
    champion = search.run(20).champion
    assert {node["activation"] for node in champion.nodes} == {"relu"}
    assert not any(link["source"] < 0 and link["target"] < 2 for link in champion.links)
    assert build_config(text, Shape(1, 1)).genome_config.activation_options[0] == "gauss"
    assert capsys.readouterr() == ("", "")


def test_what_a_config_leaves_to_its_program_gets_a_default_and_a_warning():
    with pytest.warns(match=r"no \[DefaultStagnation\]"):
        config = build_config(edited().replace("DefaultStagnation", "Own"), Shape(1, 1))
    assert config.stagnation_config.max_stagnation == 15
    with pytest.warns(match="no pop_size"):
        assert build_config(edited(pop_size=0), Shape(1, 1)).pop_size == 150


@pytest.mark.parametrize(
    ("add", "name"), [("add_activation", "sigmoid"), ("add_aggregation", "sum")]
)
def test_a_users_function_under_a_built_in_name_is_refused(add, name):
    genome, config = next(iter(founded().genomes)).to_neat()
    config.genome_config.add_activation("tanh", lambda z: z)
    Generational(config), Genome.from_neat(genome, config)  # nothing uses that one
    getattr(config.genome_config, add)(name, lambda z: 0.0)
    with pytest.raises(SearchError, match=name):
        Generational(config)
    with pytest.raises(SearchError, match=name):
        Genome.from_neat(genome, config)


class Counting(neat.DefaultReproduction):
    calls = 0

    def reproduce(self, *arguments):
        self.calls += 1
        return super().reproduce(*arguments)


def test_generational_refuses_a_users_classes():
    config = build_config(None, Shape(1, 1))
    config.reproduction_type = Counting
    with pytest.raises(SearchError, match="Counting"):
        Generational(config)


# attach


def population_of(size, reproduction=neat.DefaultReproduction, **values):
    config = build_config(edited(**values), Shape(1, 1), size)
    config.reproduction_type = reproduction
    return neat.Population(config, seed=0)


def measure(genome, config):
    genome.behaviour = neat.nn.RecurrentNetwork.create(genome, config).activate([1.0])
    return 1000 + genome.behaviour[0]


def measure_all(genomes, config):
    for _, genome in genomes:
        genome.fitness = measure(genome, config)


@pytest.mark.parametrize("strategy", [MCNS(), Noveleat(threshold=1000.95)])
def test_attach(strategy):
    population = population_of(40)
    attached, failures = attach(population, strategy), set()

    def evaluate(genomes, config):
        parents = {p for couple in population.reproduction.ancestors.values() for p in couple}
        assert isinstance(strategy, Noveleat) or not parents & failures
        failures.clear()
        measure_all(genomes, config)
        for key, genome in genomes:
            genome.viable = random.random() < 0.3
            failures.update([] if genome.viable else [key])
        assert len(genomes) == 40

    best = population.run(evaluate, 25)
    assert best.fitness == 1000 + best.behaviour[0]
    assert attached.report()["switched" if isinstance(strategy, Noveleat) else "archive"]


def test_attach_gives_a_strategy_descent_and_restarts():
    class Watching:
        def judge(self, pool):
            pools.append(pool)
            return Verdict(np.zeros(len(pool)))

    pools, population = [], population_of(20)
    attach(population, Watching(), patience=50)
    population.run(measure_all, 6)
    generations = [set((pool.parents[:, 0] - 1) // 20) for pool in pools]
    assert generations == [{-1}, {0}, {1}, {2}, {3}, {-1}]
    copies = [
        genome == pools[0].genomes[int(parent) - 1]
        for genome, (parent, mate) in zip(pools[1].genomes, pools[1].parents, strict=True)
        if not mate
    ]
    assert sum(copies) >= 10  # the elites


def test_attach_runs_a_users_own_activation():
    config = build_config(None, Shape(1, 1), 10)
    config.genome_config.add_activation("own", lambda z: math.atan(z))
    config.genome_config.activation_default = "own"
    population = neat.Population(config, seed=0)
    attach(population, Novelty())
    assert population.run(measure_all, 3).nodes[0].activation == "own"


def test_attach_names_what_is_missing():
    population = population_of(10)
    attach(population, Novelty())
    with pytest.raises(SearchError, match=r"genome\.behaviour"):
        population.run(lambda genomes, config: [setattr(g, "fitness", 0.0) for _, g in genomes], 2)


def test_attach_keeps_the_users_reproduction_or_refuses_it():
    population = population_of(10, Counting)
    attach(population, Novelty())
    population.run(measure_all, 3)
    assert population.reproduction.calls == 3
    population.reproduction = object()
    with pytest.raises(SearchError, match="DefaultReproduction"):
        attach(population, Novelty())


def test_attach_takes_the_calls_of_neat_python_2_1():
    class Newer(neat.DefaultReproduction):
        def reproduce(self, config, species, pop_size, generation):
            assert self.stagnation.update(species, generation, config)
            return super().reproduce(config, species, pop_size, generation)

    population = population_of(10, Newer)
    attach(population, Novelty())
    assert population.run(measure_all, 2).fitness > 1000


@pytest.mark.parametrize("strategy", [Fitness(), Novelty()])
def test_reporters_see_the_fitness_and_who_stagnates(strategy):
    class Watch(neat.reporting.BaseReporter):
        def end_generation(self, config, population, species_set):
            fitness.extend(kind.fitness for kind in species_set.species.values())

        def species_stagnant(self, key, species):
            stagnant.append(key)

    fitness, stagnant = [], []
    population = population_of(60, max_stagnation=1, compatibility_threshold=0.25, elitism=1)
    population.add_reporter(Watch())
    attach(population, strategy)
    population.run(measure_all, 8)
    known = [value for value in fitness if value is not None]  # a new species has none yet
    assert len(known) >= 8
    assert all(1000 <= value <= 1001 for value in known)
    assert bool(stagnant) == isinstance(strategy, Fitness)


@pytest.mark.parametrize("hopeless", [1, 20])
def test_attach_ranks_minus_infinity_last(hopeless):
    population, worst = population_of(20, compatibility_threshold=99), set()

    def evaluate(genomes, config):
        parents = {p for couple in population.reproduction.ancestors.values() for p in couple}
        assert hopeless == 20 or not parents & worst
        measure_all(genomes, config)
        worst.clear()
        for key, genome in genomes[-hopeless:]:
            genome.fitness = -math.inf
            worst.add(key)

    attach(population, Fitness())
    population.run(evaluate, 5)
    assert population.generation == 5


def test_a_parallel_evaluator_gives_what_a_loop_does():
    def archive(evaluate):
        population = population_of(20)
        strategy = attach(population, Novelty())
        population.run(evaluate, 4)
        return strategy.archive.points.tolist()

    with neat.ParallelEvaluator(1, measure) as evaluator:
        assert archive(evaluator.evaluate) == archive(measure_all) != []


def test_a_copy_breeds_as_the_original_and_copying_changes_neither():
    def breed(optimiser, generations):
        for _ in range(generations):
            optimiser.tell([genome.network()([1, 0])[0] for genome in optimiser.ask()])
        return optimiser

    engine = Generational(DEFAULTS.read_text().replace("0.005", "0.5"), population=20)
    untouched, original = (breed(Optimiser(2, 1, Fitness(), engine, seed=0), 2) for _ in range(2))
    data = pickle.dumps(original)
    assert b"itertools" not in data  # whose counters Python cannot pickle
    expected = list(breed(untouched, 2).ask())
    assert list(breed(original, 2).ask()) == expected == list(breed(pickle.loads(data), 2).ask())
