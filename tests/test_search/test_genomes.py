import json
import random
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate
from helpers import evolved, play
from hypothesis import given
from hypothesis import strategies as st

from search import Genome, Novelty, Search, SearchError
from search.genomes.batch import Genomes
from search.genomes.functions import AGGREGATIONS, BUILT_IN
from search.genomes.genes import Shape
from search.genomes.neat_config import DEFAULTS, build_config
from search.genomes.policy import Policies
from search.genomes.scaling import Scaling


def test_long_evolved_networks_agree_with_neat_python():
    genomes, rng = list(evolved("HardMaze-v0")), np.random.default_rng(0)
    assert any(not link["enabled"] for genome in genomes for link in genome.links)
    assert any(
        {n["id"] for n in g.nodes} - {k["target"] for k in g.links if k["enabled"]} for g in genomes
    )
    for genome in genomes:
        ours, theirs = genome.network(), neat.nn.RecurrentNetwork.create(*genome.to_neat())
        for inputs in rng.random((12, 10)):
            assert ours(inputs) == pytest.approx(theirs.activate(inputs.tolist()), abs=1e-9)


@pytest.mark.parametrize("feed_forward", [False, True])
@pytest.mark.parametrize("activation", BUILT_IN)
def test_every_built_in_function_agrees_with_neat_python(activation, feed_forward):
    config = build_config(DEFAULTS.read_text(), Shape(3, 2))
    vars(config.genome_config).update(
        feed_forward=feed_forward, activation_default=activation, activation_options=[activation],
        aggregation_default="random", aggregation_options=list(AGGREGATIONS),
        response_init_stdev=0.5, response_min_value=-2, node_add_prob=0.4, conn_add_prob=0.8,
        conn_delete_prob=0.2, enabled_mutate_rate=0.05,
    )  # fmt: skip
    kind = neat.nn.FeedForwardNetwork if feed_forward else neat.nn.RecurrentNetwork
    config.pop_size = 12
    for genome in neat.Population(config, seed=1).population.values():
        for _ in range(10):
            genome.mutate(config.genome_config)
        converted = Genome.from_neat(genome, config)
        networks = kind.create(genome, config), kind.create(*converted.to_neat())
        ours = converted.network()
        for _ in range(3):
            inputs = [random.uniform(-1, 1) for _ in range(3)]
            try:
                expected = [network.activate(inputs) for network in networks]
            except OverflowError:
                break
            assert ours(inputs) == pytest.approx(expected[0], rel=1e-7, abs=1e-9)
            assert expected[1] == pytest.approx(expected[0], rel=1e-7, abs=1e-9)


def one_link(weight=1.0, outputs=1):
    links = [[(-1, output, weight * (output + 1), True) for output in range(outputs)]]
    return Genomes.sorting(links, Shape(1, outputs))[0]


@given(st.floats(-20, 20))
def test_the_sigmoid_is_exact_to_rounding(z):
    assert one_link().network()([z])[0] == pytest.approx(
        neat.activations.sigmoid_activation(z), rel=1e-14
    )


@pytest.mark.parametrize(
    ("space", "outputs", "low", "high"),
    [
        (spaces.Box(-2, 6, (2,)), 2, [-2, -2], [6, 6]),
        (spaces.Box(-2, 2, (1, 2)), 2, [[-2, -2]], [[2, 2]]),
        (spaces.Box(0, np.inf, (1,)), 1, [0], [2]),
        (spaces.Box(0, np.inf, (1,), np.int32), 1, [0], [2]),
        (spaces.Box(1, 9, (1,), np.int64), 1, [1], [9]),
        (spaces.MultiBinary(2), 2, [0, 0], [1, 1]),
        (spaces.Discrete(3, start=5), 3, 5, 7),
        (spaces.MultiDiscrete([2, 3], start=[1, 0]), 5, [1, 0], [2, 2]),
    ],
)
def test_outputs_become_actions(space, outputs, low, high):
    env = gym.Env()
    env.observation_space, env.action_space = spaces.Box(-9, 9, (1,)), space
    size = 0.1 if "Discrete" in type(space).__name__ else 9  # unsaturated, for the largest output
    for sign, expected in ((-1, low), (1, high)):
        action = one_link(outputs=outputs).policy(env)(np.array([sign * size]))
        assert space.contains(action)
        assert np.array_equal(action, expected)


def test_an_exported_champion_solves_its_maze_with_neat_python_alone():
    champion = Search("MediumMaze-v0", Novelty(), seed=0).run(100_000).champion
    network = neat.nn.RecurrentNetwork.create(*champion.to_neat())
    _, info = play(
        gym.make("MediumMaze-v0"), lambda o: 2 * np.array(network.activate(o.tolist())) - 1
    )
    assert info["is_success"]


@given(st.integers(0, 199))
def test_conversion_loses_nothing(row):
    genome = evolved("HardMaze-v0")[row]
    assert Genome.from_neat(*genome.to_neat()) == genome == genome.normalised()


def test_a_saved_genome_loads_with_a_byte_order_mark_and_crlf():
    (genome := evolved("HardMaze-v0")[0]).save(path := Path("g.json"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Genome.load(path) == genome


def with_a_cycle(record):
    record["feed_forward"] = True
    record["nodes"].append(record["nodes"][0] | {"id": 1})
    record["links"] += [record["links"][0] | {"source": n, "target": 1 - n} for n in (0, 1)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda g: g.update(format=99), "newer"),
        (lambda g: g.update(kind="maze"), "not a genome"),
        (lambda g: g.pop("links"), "missing .*links"),
        (lambda g: g.update(outputs=10**12), "outputs"),
        (lambda g: g["links"][0].update(weight=float("nan")), "weight"),
        (lambda g: g["links"][0].update(source=-2), "from -2 .*not listed"),
        (lambda g: g["links"][0].update(source=7), "not listed"),
        (lambda g: g["links"][0].update(enabled="false"), "bool.*enabled"),
        (lambda g: g["links"].append(g["links"][0]), "twice"),
        (lambda g: g["nodes"][0].update(activation="os.system"), "unknown activation"),
        (with_a_cycle, "cycle"),
    ],
)
def test_a_damaged_genome_is_refused(damage, message):
    one_link().save(path := Path("g.json"))
    damage(record := json.loads(path.read_text()))
    path.write_text(json.dumps(record))
    with pytest.raises(SearchError, match=f"g.json: .*{message}"):
        Genome.load(path)


def test_a_genome_refuses_an_environment_of_another_shape():
    with pytest.raises(SearchError, match=r"10 inputs.*needs 16"):
        evolved("HardMaze-v0")[0].policy(gym.make("TwoPointMaze-v0"))


@pytest.mark.parametrize("activation", ["relu", "softplus", "abs", "square", "exp"])
def test_an_output_that_is_never_negative_reaches_the_whole_box(activation):
    env = gym.make("Pendulum-v1")  # torques from -2 to 2
    node = {"id": 0, "bias": 0, "response": 1, "activation": activation, "aggregation": "sum"}
    link = {"source": -1, "target": 0, "weight": 1, "enabled": True}
    plain = {"kind": "genome", "inputs": 3, "outputs": 1, "feed_forward": False}
    plain |= {"nodes": [node], "links": [link], "environment": None}

    def span():
        policy = Genome.load("g.json").policy(env)
        actions = [policy(np.array([x, 0, 0]))[0] for x in np.linspace(-9, 9, 19)]
        return pytest.approx((min(actions), max(actions)), abs=1e-3)

    Path("g.json").write_text(json.dumps(plain | {"format": 2}))
    assert span() == (-2, 2)
    Path("g.json").write_text(json.dumps(plain | {"format": 1}))  # which acts as it always did
    assert span() == (0, 2)
    Genome.load("g.json").save("g.json")
    assert span() == (0, 2)


@given(st.integers(0, 199), st.integers(0, 99))
def test_scaling_is_folded_into_the_weights(row, seed):
    genomes, rng = evolved("HardMaze-v0")[[row]], np.random.default_rng(seed)
    scaling = Scaling(rng.normal(0, 50, 10), 10 ** rng.uniform(-2, 3, 10))
    folded = scaling.folded(genomes)
    plain, on_raw, back = (g[0].network() for g in (genomes, folded, scaling.unfolded(folded)))
    for inputs in rng.random((5, 10)):
        expected = pytest.approx(plain(inputs), abs=1e-6)
        assert on_raw(scaling.centre + scaling.unit * inputs) == expected
        assert back(inputs) == expected


@pytest.mark.parametrize("inputs", [[1, 2], [np.nan], [np.inf], 3, ["1"], [1j], [None]])
def test_a_network_refuses_bad_inputs(inputs):
    with pytest.raises(SearchError, match="input"):
        one_link().network()(inputs)


PAIR = spaces.Box(-9, 9, (2,))
NESTED = spaces.Dict(
    at=spaces.Box(-9, 9, (2, 2)),
    hand=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2), spaces.Text(3)]),
    dice=spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [0, 5]]),
)


@given(st.integers(0, 10**6))
def test_inputs_are_what_gymnasium_flattens_alone_or_in_a_batch(seed):
    policies, batched = Policies(NESTED, PAIR), batch_space(NESTED, 3)
    batched.seed(seed)
    batch = batched.sample()
    expected = [spaces.flatten(NESTED, one) for one in iterate(batched, batch)]
    policies.encode(batch, inputs := np.empty((3, spaces.flatdim(NESTED))))
    assert np.array_equal(inputs, expected)
    assert np.array_equal(list(map(policies.flatten, iterate(batched, batch))), expected)


@pytest.mark.parametrize(
    ("space", "observation"),
    [
        *((PAIR, wrong) for wrong in (0.3, np.ones(1), np.ones(3), np.ones((2, 2)), "ab", {})),
        *((spaces.Discrete(2), wrong) for wrong in (-1, 2, 0.5, [0, 1])),
        (spaces.MultiDiscrete([2, 2]), [2, -1]),
        (spaces.Dict(a=PAIR, b=PAIR), {"a": np.ones(1), "b": np.ones(3)}),
        (spaces.Dict(a=PAIR, b=PAIR), {"a": np.ones(2)}),
    ],
)
def test_a_policy_refuses_an_observation_of_another_form(space, observation):
    env = gym.Env()
    env.observation_space, env.action_space = space, spaces.Box(-1, 1, (1,))
    genome = Genomes.sorting([[(-1, 0, 1.0, True)]], Shape(spaces.flatdim(space), 1))[0]
    with pytest.raises(SearchError, match="does not fit the observation space"):
        genome.policy(env)(observation)


def clipped():
    return gym.wrappers.RecordEpisodeStatistics(gym.wrappers.ClipAction(gym.make("Pendulum-v1")))


@pytest.mark.parametrize(
    "make",
    [
        clipped,
        lambda: gym.vector.SyncVectorEnv([clipped]),
        lambda: gym.wrappers.vector.ClipAction(gym.make_vec("Pendulum-v1", 2)),
    ],
)
def test_a_policy_reaches_the_bounds_beneath_clip_action(make):
    genome = Genomes.sorting([[(-1, 0, 50.0, True)]], Shape(3, 1))[0]
    assert genome.policy(make())(np.ones(3)) == 2  # Pendulum's largest torque
