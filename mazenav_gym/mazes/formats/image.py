"""Images: a pixel is a cell, black is wall and white is free. Other colours need a legend."""

import io
import re
import warnings

import numpy as np
import scipy  # its parts load on first use
from PIL import Image, ImageOps

from mazenav_gym.mazes.checks import MazeError
from mazenav_gym.mazes.formats.draft import FREE, WALL, Draft, Hints
from mazenav_gym.mazes.formats.sheet import Sheet
from mazenav_gym.mazes.grid import check_size

SUFFIXES = (".png", ".pbm", ".pgm", ".ppm", ".bmp", ".gif", ".jpg", ".jpeg")
FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG")
SIGNATURE = re.compile(rb"\x89PNG|P[1-6]\s|\xff\xd8\xff")

# A hue's place here is 4 * red + 2 * green + blue, each 0 or 1.
COLOURS = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white", "grey")
BLACK, WHITE, GREY = map(COLOURS.index, ("black", "white", "grey"))
NAMES = [shade + colour for shade in ("", "light", "dark") for colour in COLOURS]
FAINT, DARK, LIGHT, COLOURFUL = 4, 48, 224, 64  # levels out of 255
USUAL_COLOURS = {"black": WALL, "white": FREE}


def read(data: bytes, hints: Hints) -> Draft:
    return sheet(data).draft(USUAL_COLOURS, hints)


def sheet(data: bytes, blank: str | None = "white") -> Sheet:
    pixels, lossy = _pixels(data)
    low, high = pixels.min(2), pixels.max(2)
    hue = (pixels > ((low + high) / 2)[..., None]) @ (4, 2, 1)
    colour = np.where(high - low > COLOURFUL, hue, GREY)
    tint = np.where(high - low > FAINT, hue, GREY)
    for shade, (pure, is_near) in enumerate(((WHITE, low >= LIGHT), (BLACK, high < DARK)), 1):
        if is_near.any():
            is_off = _differs(pixels, is_near, 255 * (pure == WHITE), lossy)
            colour[is_near] = np.where(is_off, shade * len(COLOURS) + tint, pure)[is_near]
    present, codes = np.unique(colour, return_inverse=True)
    return Sheet([NAMES[code] for code in present], codes.reshape(low.shape), blank=blank)


def _differs(pixels: np.ndarray, is_near: np.ndarray, level: int, lossy: bool) -> np.ndarray:
    """Which pixels near white or black are not the picture's own white or black.

    That is the pure colour, or the median one if there is none, as on cream paper.
    """
    near = pixels[is_near]
    own = level if not lossy and (near == level).all(1).any() else np.median(near, 0)
    gap = np.where(is_near, np.abs(pixels - own).max(2), 0)
    # Compression leaves ripples beside every edge, which are thinner than a wall.
    return scipy.ndimage.grey_opening(gap, 3) > 2 * FAINT if lossy else gap > FAINT


def _pixels(data: bytes) -> tuple[np.ndarray, bool]:
    """(rows, columns, 3) as a viewer shows it on white, and whether it is a JPEG."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(io.BytesIO(data), formats=FORMATS)
        check_size(opened.height, opened.width)
        image = ImageOps.exif_transpose(opened)
        if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    except MazeError:
        raise
    except Image.UnidentifiedImageError:
        raise MazeError("not an image, or a damaged one") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise MazeError(f"the image cannot be read: {error}") from None
    page = Image.new("RGBA", image.size, "white")
    pixels = np.asarray(Image.alpha_composite(page, image), np.int16)[..., :3]
    return pixels, opened.format == "JPEG"
