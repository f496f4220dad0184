import contextlib
import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.sparse.csgraph import shortest_path

from mazenav_gym import Maze, MazeError
from mazenav_gym.mazes.maze import distance_to_wall

# One maze in every block format. Its way is 5 moves long: down, right twice, up and right.
HASH = "######\n#S#.G#\n#...##\n######\n"
BLOCKS = np.array([[symbol == "#" for symbol in row] for row in HASH.split()])
DIGITS = "\n".join(" ".join(str(int(block)) for block in row) for row in BLOCKS)
MAP = "type octile\nheight 4\nwidth 6\nmap\n@@@@@@\n@.TGS@\n@...OW\n@@@@@@\n"
ENDS = {"start": (60, 60), "goals": [(180, 60)]}
LEVEL = [(1, 1, 2, 1), (3, 1, 5, 1), (2, 2, 3, 2), (4, 2, 5, 2), (1, 3, 4, 3)]
UPRIGHT = [(1, 1, 1, 3), (2, 1, 2, 2), (3, 1, 3, 2), (4, 2, 4, 3), (5, 1, 5, 2)]
MAZE = Maze(40 * np.array(LEVEL + UPRIGHT), **ENDS, max_steps=5 * 40 + 80)

THIN = "+--+--+--+\n|S |     |\n+  +--+  +\n|       G|\n+--+--+--+\n"
MOUSE = "o---o---o---o\n| S | G   G |\no   o   o   o\n|     G   G |\no---o---o---o\n"
XML = """<?xml version="1.0"?>
<fastsim><map name="worlds/room.pbm" size="240"/><robot x="60" y="60" theta="0" diameter="10"/>
<goal x="180" y="60" color="0" diameter="7"/></fastsim>"""
shared_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)


def load(content, name="maze.txt", **hints):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Maze.load(name, **hints)


def picture(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def separated(text, separator):
    return "\n".join(separator.join(row) for row in text.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        HASH,
        HASH.replace(".", " "),
        HASH.replace("#", "█"),
        HASH.translate(str.maketrans("SG", "AB")),
        HASH.translate(str.maketrans("SG", "se")),
        "\ufeff\n" + HASH.replace("\n", "  \r\n") + "\r\n",
        "  " + HASH.replace("\n", "\n  "),
        HASH.replace("\n", "\n\n"),
        "4\n" + HASH,
        "6 4\n" + HASH,
        "4\n6\n\n" + HASH,
        separated(HASH, " "),
        separated(HASH.replace(".", " "), " "),
        separated(HASH, ",").replace(".", ""),
        ";;\n;" + separated(HASH, ";").replace("\n", ";;\n;"),
    ],
)
def test_a_marked_grid_as_people_write_it(content):
    assert load(content) == MAZE


@pytest.mark.parametrize(
    "content",
    [
        DIGITS,
        "4 6\n" + DIGITS,
        DIGITS.replace(" ", ""),
        DIGITS.replace(" ", "\t"),
        DIGITS.replace(" ", ", "),
        DIGITS.replace(" ", ".000e+00 "),
        str(BLOCKS.astype(int)),
        str(BLOCKS.astype(int).tolist()).replace("], ", "],\n"),
        str(BLOCKS.astype(int).tolist()),
        MAP,
        picture(~BLOCKS),
        picture(~BLOCKS, "PPM"),
        picture(~BLOCKS * np.uint16(65535)),
        picture(np.stack([0 * BLOCKS, 255 * BLOCKS], 2).astype(np.uint8)),  # on transparency
        "P1\n# by hand\n6 4\n" + DIGITS,
    ],
    ids=lambda content: str(content)[:12],
)
def test_an_unmarked_grid_asks_for_its_ends(content):
    assert load(content, **ENDS) == load(content, start=[60, 60], goals=(180, 60)) == MAZE
    with pytest.raises(MazeError, match=r"no start and no goal: give start=.*40 \* column \+ 20"):
        load(content)


def test_what_is_ambiguous_is_asked_for_by_name():
    marked = HASH.translate(str.maketrans("#.", "10"))
    inverse = HASH.translate(str.maketrans("#.SG", "0123"))
    with pytest.raises(MazeError, match=r"is 1 the wall, or 0\?.*env.legend.1=wall"):
        load(marked)
    with pytest.raises(MazeError, match=r"line 2: is '2' a wall, free, the start or a goal"):
        load(inverse)
    with pytest.raises(MazeError, match="is 1 the wall"):  # or are the ends in a wall by mistake?
        load(DIGITS.translate(str.maketrans("01", "10")), **ENDS)
    with pytest.raises(MazeError, match="'F' and 'G' could each mark a goal"):
        load(HASH.replace(".", "F"))
    assert load(marked, legend={1: "wall"}) == load(marked, legend={"0": "free"}) == MAZE
    assert load(inverse, legend={0: "wall", 2: "start", 3: "goal"}) == MAZE
    assert load(HASH.replace(".", "F"), legend={"F": "free"}) == MAZE


def test_colours_need_a_legend():
    pixels = np.repeat(~BLOCKS[..., None], 3, 2) * np.uint8(255)
    pixels[1, 1], pixels[1, 4], pixels[0, 5] = (34, 177, 76), (237, 28, 36), (205, 205, 205)
    with pytest.raises(MazeError, match="row 0, column 5: is 'grey' a wall"):
        load(picture(pixels))
    assert load(picture(pixels), legend={"green": "start", "red": "goal", "grey": "wall"}) == MAZE


@pytest.mark.parametrize(
    ("colour", "name", "role"),
    [
        ((225, 225, 225), "lightgrey", "wall"),
        ((255, 255, 224), "lightyellow", "wall"),
        ((0, 0, 40), "darkblue", "free"),
    ],
)
def test_a_colour_near_white_or_black_needs_a_legend_too(colour, name, role):
    pixels = np.repeat(~BLOCKS[..., None], 3, 2) * np.uint8(255)
    pixels[1 if role == "wall" else 2, 2] = colour
    with pytest.raises(MazeError, match=f"column 2: is '{name}' a wall"):
        load(picture(pixels), **ENDS)
    assert load(picture(pixels), **ENDS, legend={name: role}) == MAZE


def test_cream_paper_and_the_ripples_of_a_jpeg_are_white_but_its_pale_wall_is_not():
    assert (
        load(picture(np.where(BLOCKS[..., None], 20, (250, 245, 230)).astype("u1")), **ENDS) == MAZE
    )
    large = np.kron(~BLOCKS, np.full((10, 10), 255)).astype(np.uint8)
    assert load(picture(large, "JPEG"), **ENDS, cell=4).walls == MAZE.walls
    large[10:20, 20:30] = 235
    with pytest.raises(MazeError, match="is 'lightgrey' a wall"):
        load(picture(large, "JPEG"), **ENDS, cell=4)


SNAKE = ["#######", "......#", "#####.#", "#.....#", "#.#####", "#.....#", "#####.#", "......#"]
SNAKE_WALLS = np.array([[symbol == "#" for symbol in row] for row in [*SNAKE, "#######"]])


def steps_between(walls, start, goal, form=lambda walls: picture(~walls)):
    """The step limit, from one (row, column) to another."""
    ends = [(40 * column + 20, 40 * row + 20) for row, column in (start, goal)]
    return load(form(walls), start=ends[0], goals=ends[1:]).max_steps


@pytest.mark.parametrize("margin", [0, 1, 5])
def test_a_margin_is_no_way_round(margin):
    walls = np.pad(SNAKE_WALLS, margin)
    assert steps_between(walls, (margin + 1, margin + 1), (margin + 7, margin + 1)) == 22 * 40 + 80


def test_the_corners_of_a_round_mazes_picture_are_no_way_round():
    y, x = np.mgrid[-21:22, -21:22]
    radius = np.hypot(x, y)
    walls = (radius <= 20) & (radius > 17) & ((abs(abs(y) - 4) > 1) | (x > 0))  # two doors
    walls |= (y == 0) & (x < 10) & (radius <= 20)
    assert steps_between(walls, (17, 5), (25, 5)) == (26 + 8 + 26) * 40 + 80


def test_floor_outside_the_walls_stays_where_it_is_meant_or_needed():
    def dotted(walls):
        return "\n".join("".join(row) for row in np.where(walls, "#", "."))

    walls = np.pad(SNAKE_WALLS, 1)
    assert steps_between(walls, (2, 2), (8, 2), dotted) == 10 * 40 + 80
    assert steps_between(walls, (2, 2), (8, 0)) == 8 * 40 + 80  # the goal is outside
    with pytest.raises(MazeError, match="both in the margin"):
        steps_between(walls, (2, 0), (8, 0))
    assert steps_between(np.pad(walls, 1, constant_values=True), (3, 1), (9, 1)) == 6 * 40 + 80
    walls[3, 6] = True  # and now there is no way inside
    assert steps_between(walls, (2, 2), (8, 2)) == 10 * 40 + 80
    block = np.pad(np.ones((3, 3), bool), 1)
    assert steps_between(block, (2, 0), (2, 4)) == 8 * 40 + 80


def test_thin_walls_merge_and_marks_may_stand_in_the_outer_wall():
    level, upright = [(0, 0, 3, 0), (1, 1, 2, 1), (0, 2, 3, 2)], [(0, 0, 0, 2), (1, 0, 1, 1)]
    walls = 40 * np.array([*level, *upright, (3, 0, 3, 2)])
    assert load(THIN) == Maze(walls, (20, 20), [(100, 60)], max_steps=3 * 40 + 80)
    assert load(THIN.replace("|S", "S ").replace("G|", " G")) == load(THIN)
    assert load("+-+-+-+\n|S|   |\n+ +-+ +\n|    G|\n+-+-+-+") == load(THIN)


def test_goal_cells_that_adjoin_are_one_goal():
    assert load(MOUSE).goals == ((80, 40),)
    assert load(THIN.replace("|S |  ", "|G |G ").replace("G|", "S|")).goals == ((20, 20), (60, 20))
    assert load("SG\nG.").goals == ((60, 20), (20, 60))
    ring = load("SGGG\n.G#G\n.GGG")
    assert min(distance_to_wall(ring.goals[0], wall) for wall in ring.walls) == 20
    assert load("G.S.G\n#####").max_steps == (2 + 4) * 40 + 80


def test_fastsim_gives_the_scale_and_the_ends():
    Path("room.pbm").write_bytes(picture(~BLOCKS.repeat(10, 0).repeat(10, 1), "PPM"))
    maze = load(XML.replace('theta="0"', 'theta="45"'), "room.xml")
    assert (maze.walls, maze.start, maze.goals) == (MAZE.walls, MAZE.start, MAZE.goals)
    assert maze.heading == 45
    assert maze.max_steps == 120 + 2 * (20 + 8) + 80  # across, and down and up to clear the block
    assert Maze.load("room.pbm", **ENDS, cell=4).walls == MAZE.walls
    for old, new, message in [
        ("room.pbm", "other.pbm", "its map other.pbm: No such file"),
        ('x="60"', 'x="60,5"', "the x of <robot> must be a number"),
        ("</fastsim>", "", "not valid XML"),
    ]:
        with pytest.raises(MazeError, match=message):
            load(XML.replace(old, new), "room.xml")


@pytest.mark.parametrize(
    ("content", "hints", "message"),
    [
        (HASH.replace("#...", "#.#."), {}, r"the goal \(180, 60\) cannot be reached.*walls"),
        ("....#....\n.S..#..G.\n.........", {"cell": 12}, "the way is too narrow"),
        (HASH, {"start": (1, 1)}, r"the start \(1, 1\) is in a wall; a point is \(x, y\)"),
        (HASH, {"start": (44, 60)}, "too near a wall"),
        (HASH, {"goals": [(60, 180)]}, "outside the maze, which is 240 wide and 160 high"),
        (HASH, {"start": "S"}, "start must be 2 numbers"),
        (HASH, {"legend": {"#": "rock"}}, "the legend's '#' must be 'wall' or"),
        (HASH, {"cell": 0}, "cell must be above 0"),
        (HASH.replace("#...", "#..S"), {}, "marks 2 starts"),
        (HASH.replace("#...", "#.1."), {}, "line 3: is '1' a wall"),
        ("My first maze\n" + HASH, {}, "line 1: with 'M', this is not a row of a maze"),
        ("5\n" + HASH, {}, "line 1: the size is given as 5, but 4 rows of 6"),
        (HASH.replace("G#", "G"), {}, "line 2: this row has 5 cells, and another has 6"),
        (DIGITS[:-2], ENDS, "line 4: this row has 5 cells"),
        ("S  #\n\n#  G", {}, "line 2: is this blank line a row"),
        (THIN[:-11], {}, "line 4: lines of posts and of rooms must alternate"),
        (THIN.replace("|S |", "|S|"), {}, r"line 2: 'S\|' is out of line"),
        (THIN.replace("+  +--", "+  +- "), {}, "line 3: .* only part of a wall"),
        (MAP.replace("height 4", "height 5"), ENDS, "the height is 5, but 4 rows"),
        (MAP.replace("OW", "O"), ENDS, "line 7: the width is 6"),
        (b"P4 9000 9000 ", {}, "more than the limit of 2,097,152"),
        (picture(~BLOCKS)[:45], {}, "image"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_refusal_names_its_cause(content, hints, message):
    with pytest.raises(MazeError, match=message):
        load(content, **hints)


@shared_folder
@given(arrays(bool, st.tuples(st.integers(2, 6), st.integers(2, 6))))
def test_walls_lie_between_free_cells_and_blocks_and_the_way_is_the_shortest(blocks):
    blocks[0, 0] = blocks[-1, -1] = False
    free = np.argwhere(~blocks)
    moves = shortest_path(np.abs(free[:, None] - free).sum(2) == 1)[0, -1]
    text = "\n".join("".join(row) for row in np.where(blocks, "#", "."))
    ends = {"start": (20, 20), "goals": 40 * free[-1, ::-1] + 20}
    if np.isinf(moves):
        with pytest.raises(MazeError, match="cannot be reached"):
            load(text, **ends)
        return
    maze = load(text, **ends)
    assert maze.max_steps == 40 * moves + 80
    closed = np.pad(blocks, 1, constant_values=True)
    for row, column in free:
        for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            edge = 40 * column + 20 + 20 * right, 40 * row + 20 + 20 * down
            touching = sum(distance_to_wall(edge, wall) < 1 for wall in maze.walls)
            assert touching == closed[row + 1 + down, column + 1 + right]
    for one, other in combinations(maze.walls, 2):  # none could be merged
        assert one[2:] != other[:2] or (one[0] == one[2]) != (other[0] == other[2])


@shared_folder
@given(
    st.sampled_from([HASH, DIGITS, MAP, THIN, MOUSE, separated(HASH, ",")]),
    st.integers(0, 60),
    st.integers(0, 60),
    st.text('012 ,;.-+|#S["\t\n', max_size=4),
)
def test_a_damaged_grid_loads_or_gives_our_error(text, place, cut, insert):
    with contextlib.suppress(MazeError):
        assert isinstance(load(text[:place] + insert + text[place + cut :]), Maze)
