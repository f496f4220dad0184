"""fastsim's XML: it names a bitmap, and gives the world's width, the start and the goals."""

from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from mazenav_gym.mazes.checks import MazeError
from mazenav_gym.mazes.formats import image
from mazenav_gym.mazes.formats.draft import NUMBER, Draft, Hints, contents


def read(data: bytes, folder: Path, hints: Hints) -> Draft:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise MazeError(f"not valid XML: {error}") from None
    if root.tag != "fastsim":
        raise MazeError(f"the only XML that is read is fastsim's, and this is <{root.tag:.60}>")
    if hints.cell is not None:
        raise MazeError("cell= does not apply: the size of <map> gives the scale")
    world, robot = _only(root, "map"), _only(root, "robot")
    # fastsim looks for the bitmap from its working directory, so a folder in the name says little.
    name = PureWindowsPath(world.get("name", "").strip())
    bitmap = folder / name.as_posix()
    if not bitmap.is_file():
        bitmap = folder / name.name
    try:
        sheet = image.sheet(contents(bitmap), blank=None)  # the bitmap is the whole world
    except MazeError as error:
        raise MazeError(f"its map {bitmap}: {error}") from None
    if (size := _number(world, "size")) <= 0:
        raise MazeError(f"the size of <map> must be above 0, not {size:g}")
    own = Hints.checked(
        hints.start or _point(robot),
        hints.goals or [_point(goal) for goal in root.findall("goal")] or None,
        hints.legend,
        size / sheet.codes.shape[1],
    )
    draft = sheet.draft(image.USUAL_COLOURS, own)
    draft.table["heading"] = _number(robot, "theta")
    return draft


def _only(root: ElementTree.Element, tag: str) -> ElementTree.Element:
    found = root.findall(tag)
    if len(found) != 1:
        raise MazeError(f"<fastsim> needs one <{tag}>, not {len(found)}")
    return found[0]


def _point(element: ElementTree.Element) -> tuple[float, float]:
    return _number(element, "x"), _number(element, "y")


def _number(element: ElementTree.Element, name: str) -> float:
    value = element.get(name, "").strip()
    if not NUMBER.fullmatch(value):
        raise MazeError(f"the {name} of <{element.tag}> must be a number, not {value!r:.30}")
    return float(value)
