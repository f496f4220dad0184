"""From a plan to the objects that it describes."""

import dataclasses
from typing import Any

import gymnasium
from msgspec.structs import asdict

from mazenav_gym.cli.environments import recipe
from mazenav_gym.cli.plan import LIMITS, Plan, check_keys, merge, nest, normalise
from mazenav_gym.envs.base import RobotEnv
from search import ENGINES, STRATEGIES, Arm, SearchError, SeedSearch
from search.environments.recipe import make
from search.runs.budget import Budget
from search.storage.catalogue import build
from search.studies.arms import OPTIONS, expand
from search.studies.comparison import DEFAULT_EVALUATIONS

USUAL_BUDGET = Budget(DEFAULT_EVALUATIONS)
SEARCH_KEYS = ("env", "strategy", "engine", *OPTIONS)
TWO_POINT_PROTOCOL = {
    "env": {"max_steps": 400},
    "strategy": {"name": "novelty"},
    "behaviour": "final_position",
    "solved": "viable",
    "evaluations": DEFAULT_EVALUATIONS,
}


def environment(plan: Plan) -> gymnasium.Env:
    return make(recipe(plan.get("env", {})))


def robot_environment(plan: Plan) -> Any:
    check_keys(plan, ("env", "seed"))
    env = environment(plan)
    if not isinstance(env.unwrapped, RobotEnv):
        raise SearchError(f"{plan['env']['id']} is neither a maze nor a light room")
    return env


def strategy_name(plan: Plan) -> str:
    """The plan's; or else the one that a `Search` takes, unless a criterion asks for MCNS."""
    strategy = plan.get("strategy", {})
    if "name" in strategy:
        return str(strategy["name"])
    if plan.get("engine", {}).get("name") == "map-elites":
        return "fitness"
    return "mcns" if "criterion" in strategy else "auto"


def arm(plan: Plan) -> Arm:
    """The one search that a plan describes."""
    return Arm(
        build("strategy", plan.get("strategy", {}) | {"name": strategy_name(plan)}),
        build("engine", _engine(plan)) if plan.get("engine") else None,
        {key: plan[key] for key in OPTIONS if key in plan},
        recipe(plan.get("env", {})),
    )


def budget(plan: Plan, usual: Budget = USUAL_BUDGET) -> Budget:
    """Any limit that the plan gives replaces all the usual ones."""
    limits = plan if plan.keys() & LIMITS else asdict(usual)
    stop = usual.stop_when_solved and not plan.get("keep_going")
    return Budget.of(limits.get("evaluations"), limits.get("steps"), limits.get("seconds"), stop)


def study_arguments(plan: Plan) -> dict[str, Any]:
    """For `search.compare`."""
    if "runs" not in plan:
        raise SearchError("say how many runs of each strategy, with --runs")
    placed = expand(_sides(plan), plan.get("sweep", {}), _vary)
    arms = {place.label: dataclasses.replace(arm(side), place=place) for place, side in placed}
    is_named = plan.get("env", {}).keys() & {"id", "maze"}
    return {
        "env": recipe(plan["env"]) if is_named else next(iter(arms.values())).env,
        "strategies": arms,
        "runs": plan["runs"],
        "seed": plan.get("seed", 0),
        "seed_search": _seed_search(plan) if "seed_search" in plan else None,
        "workers": plan.get("workers"),
        **asdict(budget(plan)),
    }


def _sides(plan: Plan) -> dict[str, Plan]:
    """A plan for each of the study's strategies. Its table may hold `env`, `engine` and so on."""
    if not plan.get("strategies"):
        if "name" not in plan.get("strategy", {}):
            raise SearchError("name the strategies to compare, with --strategy for each")
        return {strategy_name(plan): plan}
    shared, sides = plan.get("strategy", {}), {}
    for label, table in plan["strategies"].items():
        own = normalise({key: table[key] for key in SEARCH_KEYS if key in table})
        strategy = {"name": label} | {key: table[key] for key in table if key not in own}
        fitting = {key: shared[key] for key in shared if _takes(strategy, key, shared[key])}
        sides[label] = _overlay(plan | {"strategy": fitting | strategy}, own)
    for key, value in shared.items():
        if not any(_takes(side["strategy"], key, value) for side in sides.values()):
            raise SearchError(f"none of the strategies takes {key} = {value!r}")
    return sides


def _vary(side: Plan, setting: str, value: Any) -> Plan | None:
    part, _, key = setting.partition(".")
    if part in ("strategy", "engine") and key != "name":
        table = _engine(side) if part == "engine" else side["strategy"]
        if not _takes(table, key, value):
            return None
    return _overlay(side, normalise(nest(setting, value)))


def _takes(table: Plan, key: str, value: Any) -> bool:
    """Whether the strategy or engine in a table has this setting."""
    kind = (STRATEGIES | ENGINES).get(str(table["name"]))
    if kind is None or key == "name":
        return kind is None  # `build` will say that it is unknown
    if key == "preset":
        return hasattr(kind, str(value))
    return key in [field.name for field in dataclasses.fields(kind)]


def _overlay(plan: Plan, own: Plan) -> Plan:
    """One engine's settings are not handed on to another."""
    name = _engine(plan)["name"]
    if own.get("engine", {}).get("name", name) != name:
        plan = plan | {"engine": {}}
    return merge(plan, own)


def _engine(plan: Plan) -> Plan:
    return {"name": "steady-state", **plan.get("engine", {})}


def _seed_search(plan: Plan) -> SeedSearch:
    check_keys(plan["seed_search"], (*SEARCH_KEYS, "evaluations"))
    inherited: Plan = {key: plan[key] for key in ("env", "engine") if key in plan}
    own = _overlay(merge(inherited, TWO_POINT_PROTOCOL), normalise(plan["seed_search"]))
    return SeedSearch(recipe(own["env"]), arm(own), own["evaluations"])
