"""`mazenav export`."""

import argparse

from mazenav_gym.cli import champions
from mazenav_gym.cli.plan import check_keys, from_arguments
from search.environments.recipe import make


def main(arguments: argparse.Namespace) -> None:
    plan = from_arguments(arguments)
    check_keys(plan, ("env",))
    champion = champions.load(arguments.champion, arguments.near)
    with make(champions.environment_for(champion, plan.get("env", {}))) as env:
        champion.export(arguments.module, env)
    print(f"Wrote {arguments.module}")
