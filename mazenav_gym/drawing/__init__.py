"""Drawing with pygame: frames and windows. Nothing else imports this until it must draw."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

if not hasattr(pygame, "IS_CE"):  # the two share an import name, so either may be installed
    raise ImportError(
        "drawing needs pygame-ce, and plain pygame is in its place. Run: "
        "pip uninstall pygame pygame-ce, then: pip install pygame-ce"
    )
