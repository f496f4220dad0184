"""The compiled geometry against pymunk's."""

import numba
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mazenav_gym.mazes.maze import Maze, distance_to_wall
from mazenav_gym.physics import grid
from mazenav_gym.physics.near import Near, room_for
from mazenav_gym.physics.shadows import visible
from mazenav_gym.physics.space import Space
from mazenav_gym.physics.walls import tabulate
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes

# A coarse grid makes the awkward cases common: corners, walls in line, zero-length walls.
on_grid = st.integers(-4, 4).map(lambda n: 20.0 * n)
walls = st.lists(st.tuples(on_grid, on_grid, on_grid, on_grid), max_size=6)
rays = st.sampled_from([(100.0, 0.0), (0.0, 100.0), (-100.0, 0.0), (60.0, 80.0), (-28.0, 96.0)])


REACH = grid.Reach(radius=8, sight=100, stride=12.5)
STRIDE = 3


def queries(near, x, y, dx, dy):
    return (
        near.fan(x, y, dx, dy),
        near.cast(x, y, dx, dy),
        near.hides(x, y, dx, dy),
        near.move(x, y, dx / 8, dy / 8),
    )


compiled_queries = numba.njit(error_model="numpy")(queries)


@numba.njit(error_model="numpy")
def compiled(world, x, y, dx, dy):
    return compiled_queries(world.around(0.0, x, y, None), x, y, dx, dy)


def on_pymunk(space, x, y, dx, dy):
    return queries(space.around(0, x, y), x, y, dx, dy)


@settings(max_examples=400)
@given(walls, on_grid, on_grid, rays, st.sampled_from([0.0, -3e6]))
def test_both_physics_agree(walls, x, y, ray, shift):
    walls, x, y = [tuple(v + shift for v in wall) for wall in walls], x + shift, y + shift
    assume(all(distance_to_wall((x, y), wall) >= 8 for wall in walls))
    tip, step = (x + ray[0], y + ray[1]), (x + ray[0] / 8, y + ray[1] / 8)
    assume(all(abs(distance_to_wall(step, wall) - 8) > 1e-6 for wall in walls))
    fan, cast, hides, move = compiled(tabulate((tuple(walls),), REACH), x, y, *ray)
    expected = on_pymunk(Space([walls], REACH), x, y, *ray)
    assert (*fan, cast) == pytest.approx((*expected[0], expected[1]), abs=1e-8)
    assert move == expected[3]
    if all(distance_to_wall(tip, wall) > 1e-6 for wall in walls):
        assert hides == expected[2]


@numba.njit(error_model="numpy")
def answer_in_lanes(near, pose, answer):
    """As in a step: a move of a whole stride, and rays from its target."""
    x, y, dx, dy = pose[1], pose[2], pose[3], pose[4]
    step_x, step_y = dx * (STRIDE / 100), dy * (STRIDE / 100)
    answer[6], answer[7], answer[8] = near.move(x, y, step_x, step_y)
    for ray, share in enumerate(near.fan(x + step_x, y + step_y, dx, dy)):
        answer[ray] = share


@numba.njit(error_model="numpy")
def with_index(world, poses, answers):
    pose = as_lanes(poses)
    answer_in_lanes(world.around(pose[0], pose[1], pose[2], pose), pose, as_lanes(answers))


@numba.njit(error_model="numpy")
def with_every_wall(walls, poses, answers):
    every = (1 << len(walls) // 5) - 1
    answer_in_lanes(Near(walls, None, every, every, 8.0), as_lanes(poses), as_lanes(answers))


def rows_of(walls):
    x, y, end_x, end_y = np.reshape(walls, (-1, 4)).T.astype(float)
    dx, dy = end_x - x, end_y - y
    return np.column_stack([x, y, dx, dy, 1 / np.maximum(dx * dx + dy * dy, 1e-300)]).ravel()


def scattered_walls(rng, count, size):
    """Of every length from none to the maze's own, at any angle."""
    starts = rng.uniform(0, size, (count, 2))
    spans = rng.normal(0, 1, (count, 2)) * rng.choice([0, 10, 50, size], (count, 1))
    return np.hstack([starts, starts + spans]).tolist()


@settings(max_examples=40)
@given(
    st.integers(0, 2**32), st.sampled_from([1, 300, 3000, 1e6]), st.sampled_from([3, 2**14]),
    st.sampled_from([[0, 1, 2], [3], [4], [5]]),
)  # fmt: skip
def test_the_index_changes_no_bit_wherever_the_lanes_are(seed, size, most_entries, chosen):
    rng = np.random.default_rng(seed)
    mazes = [scattered_walls(rng, 40, size), [], Maze.generate(seed, 6).walls]
    mazes += [mazes[0][:31], Maze.load("hard").walls, 2 * Maze.generate(seed, 3).walls]
    mazes = [mazes[number] for number in chosen]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "MOST_ENTRIES", most_entries)
        world = grid.index(mazes, REACH._replace(stride=STRIDE))
    assert isinstance(world, grid.Few) == (len(mazes) == 1)
    ends = np.concatenate([np.reshape(walls, (-1, 2)) for walls in mazes])
    numbers, poses = (
        rng.integers(len(mazes), size=WIDTH),
        np.full((5 + room_for(world), WIDTH), np.nan),
    )
    for spread in 25 * (0, 60):  # lanes that are together have no others' walls to fall back on
        angles = rng.uniform(0, 7, WIDTH)
        x, y = (rng.choice(ends) + rng.normal(0, 60, 2) + rng.normal(0, spread, (WIDTH, 2))).T
        poses[:5] = numbers, x, y, 100 * np.cos(angles), 100 * np.sin(angles)
        answers, expected = np.empty((2, 9, WIDTH))
        with_index(world, poses, answers)
        for number, walls in enumerate(mazes):
            with_every_wall(rows_of(walls), poses, expected)
            assert (answers == expected)[:, numbers == number].all()


@pytest.mark.parametrize(
    ("wall", "seen"),
    [
        ((-5, 20, 18.1, 20), False),
        ((10, 10, 10, 30), False),  # it begins at the screen's end
        ((-5, 20, 18.3, 20), True),  # from the corner (1, -1), the shadow ends at x = 18.18
        ((0, 9, 0, 30), True),  # it pokes through
        ((-10, 10, 10, 10), True),  # the screen again
    ],
)
def test_shadows_by_hand(wall, seen):
    walls = np.array([wall, (-10, 10, 10, 10)], float).T
    assert visible(walls, np.zeros(2), np.array([11, 10]), 1.0).tolist() == [seen, True]


def test_pymunk_finds_the_walls_of_a_large_maze_wherever_the_robot_goes():
    walls, rng = Maze.generate(0, 40).walls, np.random.default_rng(0)
    space, world = Space([walls], REACH), tabulate((tuple(walls),), REACH)
    for x, y in (40 * rng.integers(-3, 43, (200, 2)) + rng.uniform(9, 31, (200, 2))).tolist():
        fan, _, _, move = compiled(world, x, y, 60.0, 80.0)
        expected = on_pymunk(space, x, y, 60, 80)
        assert fan == pytest.approx(expected[0], abs=1e-8)
        assert move == expected[3]
