import inspect
import math
import random
import runpy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary
from gymnasium.utils.env_checker import check_env
from helpers import ROOT, SMALL_ENGINES, play
from scipy.integrate import solve_ivp

from search import CompiledEnv, Fitness, Novelty, Search, SearchError, compare, resume
from search.compiled.jit import compiled
from search.compiled.ordinary import snapshot
from search.evaluation import fused

SMALL = SMALL_ENGINES["steady-state"]
INDEX, ROOT_OF_A_NEGATIVE, DIVISION, NAN_STATE, INFINITE_REWARD, HUGE_OBSERVATION = range(1, 7)


def example(name):
    return runpy.run_path(str(ROOT / f"scripts/{name}.py"))


DOUBLE_POLE = example("double_pole")["DoublePole"]
WITHOUT_VELOCITIES = example("double_pole")["DoublePoleWithoutVelocities"]


def trouble(state, fault):
    """One function has every fault, so that they all share one compilation."""
    if fault == INDEX:
        state[3] = 1.0
    if fault == ROOT_OF_A_NEGATIVE and math.sqrt(-state[0]) < 1:
        state[0] = 0.0
    if fault == DIVISION:
        state[0] = min(1 / (state[0] - state[0]), 1.0)
    if fault == NAN_STATE:
        state[2] = math.nan
    if fault == HUGE_OBSERVATION:
        state[1] = 1e300
    return math.inf if fault == INFINITE_REWARD else 0.0


class Darts(CompiledEnv):
    observation_space, max_steps = Box(-99, 99, (2,)), 10
    action_space = Box(np.float32([-1, 0]), np.float32([3, 1]))
    wind, target, fault = 0.1, (9.0, 6.0), 0

    def start(self, rng):
        return [rng.uniform(-1, 1), 0, 0]

    @staticmethod
    def act(state, action, target, rng, wind, fault):
        state[0] += action[0] + rng.normal(0.0, wind)
        state[1] += action[1] + wind * rng.integers(0, 2)
        across, up = state[0] - target[0], state[1] - target[1]
        distance = math.sqrt(across * across + up * up)
        extra = trouble(state, fault) if state[0] > 12 else 0.0
        return float(distance < 1) - distance + extra, distance < 1

    @staticmethod
    def observe(state, observation, rng):
        observation[0], observation[1] = state[0] + rng.random(), state[1]

    def describe(self, state):
        return {"behaviour": state[:2], "viable": state[0] > 0}


class Corridor(CompiledEnv):
    observation_space, action_space = Box(-9, 9, (1, 2), np.float64), Discrete(3, start=-1)
    max_steps = 8

    def start(self, rng):
        return np.zeros(1)

    @staticmethod
    def act(state, action):
        state[0] += action
        return action / 3, state[0] == -3

    @staticmethod
    def observe(state, observation):
        observation[0], observation[1] = state[0] / 7, 0.1


def on_both_backends(make, strategy, **more):
    for backend in ("compiled", "gymnasium"):
        search = Search(make(), strategy, engine=SMALL, seed=3, backend=backend, **more)
        yield next(search.steps(24)).pool


@pytest.mark.filterwarnings("ignore:.*we recommend using a symmetric")
@pytest.mark.parametrize(
    "kind",
    [Darts, Corridor, DOUBLE_POLE, WITHOUT_VELOCITIES, example("two_joint_arm")["TwoJointArm"]],
)
def test_it_is_a_gymnasium_environment(kind):
    check_env(kind(), skip_render_check=True)


def test_a_step_by_hand():
    env = Darts(wind=0.0, target=(3.0, 5.0))
    env.reset(seed=0)
    env.state[0] = 0.0
    observation, reward, terminated, truncated, info = env.step([0.0, 1.0])
    assert (reward, terminated, truncated, info["viable"]) == (-5.0, False, False, False)
    assert observation[1] == 1.0


@pytest.mark.parametrize(
    "make",
    [
        Darts,
        lambda: Darts(wind=0.7, target=[2.0, 3.0]),
        lambda: Darts(action_space=Box(np.float32([-np.inf, 2]), np.float32([1, np.inf]))),
        lambda: Darts(action_space=Box(-2, 3, (2,), np.int64)),
        lambda: Darts(action_space=Box(-0.3, 0.7, (2, 1), np.float64)),
        lambda: gym.wrappers.TimeLimit(Darts(), 4),
        Corridor,
    ],
)
def test_the_backends_agree_exactly_random_draws_included(make):
    ours, theirs = on_both_backends(make, Novelty(), episodes=3)
    assert len(set(ours.fitness)) > 2
    assert ours.fitness.tolist() == theirs.fitness.tolist()
    assert ours.behaviour.tolist() == theirs.behaviour.tolist()


def test_functions_see_the_same_observations_on_both_backends():
    def behaviour(episode):
        return [*episode.observations.sum(0).flat, *episode.observation[0], *episode.info]

    ours, theirs = on_both_backends(Corridor, Novelty(), behaviour=behaviour)
    assert ours.behaviour.tolist() == theirs.behaviour.tolist()


@pytest.mark.parametrize("engine", SMALL_ENGINES)
def test_every_engine_finds_the_end_of_the_corridor(engine):
    search = Search(Corridor(), Fitness(), engine=SMALL_ENGINES[engine], seed=0)
    result = search.run(200)
    assert result.backend == "compiled"
    assert result.fitness == pytest.approx(8 / 3)
    assert play(Corridor(), result.champion.policy(Corridor()))[0] == result.fitness


def test_threads_change_no_result():
    one, two = (
        Search(Darts(max_steps=300), Novelty(), episodes=4, seed=0, workers=n).run(300)
        for n in (1, 2)
    )
    assert one == two


def test_a_run_directory_goes_on_only_with_the_same_task():
    def search(out=None, **attributes):
        return Search(Darts(**attributes), Novelty(), engine=SMALL, seed=0, out=out)

    search("run").run(48)
    assert search("run").run(96) == search().run(96)
    with pytest.raises(SearchError):
        search("run", wind=0.2).run(120)
    Search(Corridor(), Fitness(), engine=SMALL, out="fixed").run(24)
    with pytest.raises(SearchError):
        Search(Corridor(max_steps=7), Fitness(), engine=SMALL, out="fixed").run(48)


def test_a_registered_task_resumes_and_is_studied(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Darts-v0", Darts, disable_env_checker=True)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    settings = {"engine": SMALL, "seed": 0}
    Search(gym.make(spec.id, wind=0.3), Novelty(), out="run", **settings).run(48)
    assert resume("run", 96) == Search(Darts(wind=0.3), Novelty(), **settings).run(96)
    study = compare(
        Darts(), {"novelty": Novelty()}, runs=2, evaluations=100, workers=1, progress=False
    )
    assert [run["backend"] for run in study.runs] == ["compiled"] * 2


def test_a_task_that_draws_nothing_is_replayed_once_and_not_a_hundred_times():
    search = Search(Corridor(), Fitness(), solved=lambda episode: episode.fitness > 2, seed=0)
    result = search.run(500)
    assert result.solved
    assert search.spent.steps <= Corridor.max_steps * (result.evaluations + 4)  # and the survey


PAY = 1.0


def differing(state, action, case):
    """Each case is worth something else to numba than to Python, once the walker is far out."""
    state[0] += action
    if state[0] < 3:
        return 0.0, False
    if case == 0:
        return float((state[0] > 0) + (state[1] > 0)), False  # NumPy's truths add up to 1
    if case == 1:
        state[2] = 2 ** -int(state[1])  # numba's whole numbers stay whole
    if case == 2:
        return state.flat[3], False  # numba does not check this index
    return PAY, False


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (0, r"reward = 1\.0 as Python, but 2\.0 compiled, at step [3-8] "),
        (1, r"state\[2\] = 0\.25 as Python, but 0\.0 compiled"),
        (2, "IndexError"),
        (3, r"reward = 5\.0 as Python, but 1\.0 compiled"),
    ],
)
def test_compiled_code_that_differs_from_python_stops_the_search(case, words, monkeypatch):
    members = {"act": staticmethod(differing), "start": lambda self, rng: [0, 2, 0], "case": case}
    search = Search(type("Own", (Corridor,), members)(), Fitness(), seed=0)
    if case == 3:
        monkeypatch.setitem(globals(), "PAY", 5.0)
    with pytest.raises(SearchError, match=words):
        search.run(200)


def test_the_champion_is_compared_when_no_other_episode_is(monkeypatch):
    monkeypatch.setattr(fused, "FIRST_CHECKED", -math.inf)
    members = {"act": staticmethod(differing), "case": 0}
    noisy = type("Own", (Corridor,), members | {"start": lambda self, rng: [rng.random(), 2, 0]})
    search = Search(noisy(), Fitness(), seed=0)
    assert len(list(search.steps(200))) > 1
    with pytest.raises(SearchError, match="as Python, but"):
        search.run(200)


def test_a_start_that_ignores_the_seed_is_noisy_as_python_and_refused_when_compiled():
    coin = random.Random(0)
    kind = type("Own", (Corridor,), {"start": lambda self, rng: [coin.random() < 0.1]})
    assert not kind().search_facts()["seedless"]
    with pytest.raises(SearchError, match="for one seed: draw random numbers only from rng"):
        Search(kind(), Fitness(), seed=0).run(200)


def test_a_start_may_not_change_an_attribute_that_act_takes():
    class Moving(Darts):
        def start(self, rng):
            self.target = rng.random(2)
            return [0, 0, 0]

    with pytest.raises(SearchError, match="start changed the attribute target"):
        Search(Moving(), Fitness()).run(5)


def test_a_start_may_draw_from_the_environments_own_generator():
    class Own(Corridor):
        def start(self, rng):
            return [self.np_random.integers(-2, 3)]

    ours, theirs = on_both_backends(Own, Novelty(), episodes=5)
    assert ours.fitness.tolist() == theirs.fitness.tolist()
    assert not Own().search_facts()["seedless"]


def test_an_own_step_is_not_bypassed():
    class Doubled(Corridor):
        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, 2 * reward, *rest

    result = Search(Doubled(), Fitness(), engine=SMALL, seed=0).run(100)
    assert (result.backend, result.fitness) == ("gymnasium", pytest.approx(16 / 3))


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


@pytest.mark.parametrize("backend", ["compiled", "gymnasium"])
@pytest.mark.parametrize(
    ("fault", "function", "text", "words"),
    [
        (INDEX, trouble, "state[3]", "IndexError: index 3"),
        (ROOT_OF_A_NEGATIVE, trouble, "sqrt", "ValueError"),
        (DIVISION, trouble, "1 /", "divide by zero"),
        (NAN_STATE, Darts.act, "", r"act left NaN in state\[2\]"),
        (INFINITE_REWARD, Darts.act, "", "act returned a reward of inf"),
        (HUGE_OBSERVATION, Darts.observe, "", r"observation\[1\]"),
    ],
)
def test_a_fault_in_mid_episode_is_shown_at_its_line(backend, fault, function, text, words):
    with pytest.raises(SearchError, match=rf"env.py, line {line_of(function, text)}: .*{words}"):
        Search(Darts(fault=fault), Fitness(), seed=0, backend=backend).run(100)


NAMES = {"a": 1.0}


def look_up():
    return NAMES["a"]


def uses_a_dict(state, action):
    return look_up(), False


def uses_the_global_generator(state, action):
    state[0] = 1.0
    return np.random.normal(), False


def uses_the_random_module(state, action):
    return random.random(), False


def imports(state, action):
    import os

    return len(os.name), False


def writes_to_a_parameter(state, action, table):
    table[0] = 1.0
    return 0.0, False


def returns_one_number(state, action):
    return 1.0


def wants_too_much(state, action, gravity):
    return gravity, False


@pytest.mark.parametrize(
    ("act", "function", "text", "words"),
    [
        (uses_a_dict, look_up, "NAMES", "cannot compile this: .*NAMES"),
        (uses_the_global_generator, None, "normal", "argument named rng"),
        (uses_the_random_module, None, "random()", "argument named rng"),
        (imports, None, "import os", "cannot compile this"),
        (writes_to_a_parameter, None, "table[0]", "read-?only"),
        (returns_one_number, None, "", r"must return \(reward, terminated\)"),
        (wants_too_much, None, "", "takes gravity, but Own has no such attribute"),
    ],
)
def test_code_that_cannot_be_compiled_gets_one_line(act, function, text, words):
    kind = type("Own", (Corridor,), {"act": staticmethod(act), "table": [0.0]})
    line = line_of(function or act, text)
    with pytest.raises(SearchError, match=rf"env.py, line {line}: .*{words}") as raised:
        Search(kind(), Fitness())
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"act": lambda self, state, action: (0, False)}, "needs a @staticmethod act"),
        ({"action_space": MultiBinary(2)}, "must be a Box or a Discrete"),
        ({"observation_space": Discrete(2)}, "Box of float32 or float64"),
        ({"max_steps": 0}, "max_steps must be a whole number"),
        ({"start": lambda self, rng: None}, "start must return a flat array"),
        ({"start": lambda self, rng: np.zeros(rng.integers(1, 99))}, "always return as many"),
        ({"describe": lambda self, state: {str(state[0]): 1}}, "the same keys"),
    ],
)
def test_a_class_that_breaks_the_rules_is_refused(members, words):
    with pytest.raises(SearchError, match=words):
        Search(type("Own", (Corridor,), members)(), Fitness(), episodes=2, seed=0).run(100)


def test_a_misspelt_attribute_is_refused():
    with pytest.raises(SearchError, match="no attribute 'wnid'"):
        Darts(wnid=1)


def test_an_edit_in_a_notebook_is_never_served_stale():
    notebook = {"__name__": "__main__"}

    def value_after(cell):
        exec(cell, notebook)
        reward = snapshot(notebook["reward"])
        return compiled(lambda: reward())()

    first = "import numba\nG = 2\nclass Rules: BONUS = 0\ndef pull(): return G + Rules.BONUS\n"
    assert value_after(first + "def reward(): return pull()") == 2
    assert value_after("G = 3") == 3
    assert value_after("Rules.BONUS = 10") == 13
    assert value_after("@numba.njit\ndef pull(): return -G") == -3
    assert value_after("G = 4") == -4
    assert value_after("import numpy\nG = (numpy.ones(2),)\ndef pull(): return G[0][1]") == 1
    assert value_after("G[0][1] = 5") == 5


def test_a_subclass_with_another_function_gets_code_of_its_own():
    class Reversed(Corridor):
        @staticmethod
        def act(state, action):
            state[0] += action
            return -action / 3, state[0] == -3

    for kind, best in ((Corridor, 8 / 3), (Reversed, 1.0)):
        pool = Search(kind(), Fitness(), engine=SMALL, seed=0).run(24).pool
        assert pool.fitness.max() == pytest.approx(best)


def test_the_double_pole_moves_as_its_lagrangian_says():
    """The mass matrix of two uniform rods on a cart, solved and integrated by SciPy."""
    masses, halves, push = np.array([0.1, 0.01]), np.array([0.5, 0.05]), 1.5

    def slope(time, motion):
        angles, spins = motion[2::2], motion[3::2]
        matrix = np.diag([1 + masses.sum(), *(4 / 3 * masses * halves**2)])
        matrix[0, 1:] = matrix[1:, 0] = masses * halves * np.cos(angles)
        moments = masses * halves * np.sin(angles)
        forces = [push + moments @ spins**2, *(9.8 * moments - 2e-6 * spins)]
        return np.column_stack([motion[1::2], np.linalg.solve(matrix, forces)]).ravel()

    env = DOUBLE_POLE()
    env.reset()
    expected = solve_ivp(slope, (0, 0.1), env.state[:6].copy(), rtol=1e-10, atol=1e-12).y[:, -1]
    for _ in range(5):
        env.step([push])
    assert env.state[:6] == pytest.approx(expected, abs=1e-4)
