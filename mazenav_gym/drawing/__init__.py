"""Drawing with pygame: frames, GIFs and windows. Nothing else imports this until it must draw."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
