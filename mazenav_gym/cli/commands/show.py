"""`mazenav show`."""

import argparse
import io
from pathlib import Path

from PIL import Image

from mazenav_gym.cli import figures
from mazenav_gym.cli.assembly import robot_environment
from mazenav_gym.cli.figures.maps import Map
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.drawing.canvas import as_array
from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window, require_display
from search.files import write_bytes

PICTURE_FORMATS = {"": "PNG", ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}


def main(arguments: argparse.Namespace) -> None:
    env = robot_environment(from_arguments(arguments)).unwrapped
    env.reset(seed=arguments.seed)
    robots, size = [Robot(env.state, env.trail)], arguments.pixels or natural_size(env.task)
    if arguments.out:
        if kind := PICTURE_FORMATS.get(Path(arguments.out).suffix.lower()):
            picture, file = as_array(draw_robots(env.task, robots, size)), io.BytesIO()
            Image.fromarray(picture).save(file, kind, quality=95)
            write_bytes(arguments.out, file.getvalue())
        else:  # such as SVG, which pygame cannot draw
            figures.save(Map(env.task, env.state).figure(), arguments.out)
        print(f"Wrote {arguments.out}")
        return
    require_display("write a file with --png FILE")
    window = Window(arguments.env, size)
    while window.open:
        window.show(draw_robots(env.task, robots, window.size), frames_a_second=10)
        list(window.presses())
    window.close()
