"""Replay a champion: `python scripts/replay.py mcns_champion.json [--gif FILE]`."""

import sys

from mazenav_gym.cli.main import main

sys.exit(main(["replay", *sys.argv[1:]]))
