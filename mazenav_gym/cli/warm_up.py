"""A first run compiles its episodes, while a second process compiles novelty and breeding.

They meet in the cache. If the second is late or fails, the first compiles the rest itself.
"""

import atexit
import functools
import gc
import subprocess
import sys

import loky
import numpy as np

from search import Engine, Latest, Mutation, Novelty, Optimiser, SteadyState


@functools.cache
def share_compiling() -> None:
    atexit.register(gc.freeze)  # the compiler leaves so many objects that collecting takes a second
    if loky.cpu_count() > 1:
        command = [sys.executable, "-P", "-m", __name__]  # -P: not a search.py of the user's
        helper = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(helper.wait)
        atexit.register(helper.kill)


if __name__ == "__main__":
    # Species come last: the run itself gets to them at about the same time.
    for engine in (Engine(Mutation(), Latest()), SteadyState()):
        optimiser = Optimiser(2, 2, Novelty(), engine, seed=0)
        for _ in range(2):
            zeros = np.zeros(len(optimiser.ask()))
            optimiser.tell(zeros, zeros)
        optimiser.ask()[0].network()
