"""A first run compiles its episodes, while a second process compiles breeding and selection.

They meet in the cache. If the second is late or fails, the first compiles the rest itself.
"""

import atexit
import functools
import subprocess
import sys

import loky
import numpy as np

from search import Fitness, Optimiser, SteadyState
from search.strategies.tree import grow_tree


@functools.cache
def share_compiling() -> None:
    if loky.cpu_count() > 1:
        command = [sys.executable, "-P", "-m", __name__]  # -P: not a search.py of the user's
        helper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(helper.wait)
        atexit.register(helper.kill)


if __name__ == "__main__":
    # The run needs novelty first. Starting from the other end, the two meet in the middle.
    optimiser = Optimiser(2, 2, Fitness(), SteadyState(), seed=0)
    for _ in range(2):
        optimiser.tell(np.zeros(len(optimiser.ask())))
    optimiser.ask()[0].network()
    grow_tree(np.zeros((1, 1)))
