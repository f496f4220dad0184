"""Time the product through the interfaces that users call. Run it on an idle machine.

    python scripts/benchmark.py [SECTION ...] [--scale 0.1] [--kheperax PYTHON]

Machines are noisy, so every figure is a ratio to a yardstick timed just before and after it.
"""

import argparse
import platform

from benchmarks import (
    coevolution,
    compiled,
    diversity,
    environments,
    exploration,
    foreign,
    interfaces,
    learning,
    mazes,
    programs,
    release,
    searches,
    workers,
)

SECTIONS = {
    "release": release.release,
    "headline": searches.headline,
    "rollouts": searches.rollouts,
    "archive": searches.archive,
    "strategies": searches.strategies,
    "growth": searches.growth,
    "long": searches.long_runs,
    "mazes": mazes.mazes,
    "workers": workers.workers,
    "gymnasium": environments.other_environments,
    "vectors": interfaces.vectors,
    "interfaces": interfaces.interfaces,
    "compiled": compiled.own_tasks,
    "environments": environments.our_environments,
    "learning": learning.learning,
    "diversity": diversity.diversity,
    "robot": coevolution.general_robot,
    "coevolution": coevolution.coevolution,
    "exploration": exploration.exploration,
    "ablation": exploration.ablation,
    "foreign": foreign.foreign,
    "programs": programs.programs,
    "studies": programs.studies,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every budget")
    parser.add_argument("--kheperax", metavar="PYTHON", help="an interpreter with kheperax 0.2.0")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}")
    print(platform.platform(), "Python", platform.python_version())
    for name in options.sections or SECTIONS:
        print(f"\n{name}")
        for label, figure in SECTIONS[name](options):
            print(f"  {label:<58} {figure}", flush=True)
