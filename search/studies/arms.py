"""The sides of a comparison, and the sweeps that multiply them."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from search.engines.engine import Engine
from search.environments.environment import Source
from search.errors import SearchError
from search.pool import Strategy
from search.storage.catalogue import NAMES, build, describe

MAX_ARMS = 1000
MAKE_KEYWORDS = ("max_episode_steps", "disable_env_checker")
OPTIONS = ("fitness", "behaviour", "solved", "episodes", "backend", "start_from", "record")
"""The arguments of `Search` that an arm may set."""

Sweep = Mapping[str, Iterable[Any]]


@dataclass(frozen=True)
class Place:
    """Where an arm stands in a sweep: the side that it varies, and each swept setting's value."""

    side: str
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        settings = [re.sub(r"\.(name|id)$", "", setting) for setting in self.values]
        short = [setting.rpartition(".")[2] for setting in settings]
        names = short if len(set(short)) == len(short) else settings
        words = [f"{name}={value}" for name, value in zip(names, self.values.values(), strict=True)]
        return " ".join([self.side, *words])

    def differences(self, other: Place) -> int:
        """In how many ways two arms differ, among the side and the settings that both have."""
        both = self.values.keys() & other.values.keys()
        changed = [setting for setting in both if self.values[setting] != other.values[setting]]
        return len(changed) + (self.side != other.side)


@dataclass(frozen=True)
class Arm:
    """One side of a comparison, when it needs more than a strategy.

    Attributes:
        strategy: how its population is scored.
        engine: in place of the study's.
        options: further arguments of `Search`, such as `behaviour`.
        env: in place of the study's.
        place: filled in by a sweep.
    """

    strategy: Strategy
    engine: Engine | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    env: Source | None = None
    place: Place | None = None


@dataclass(frozen=True)
class SeedSearch:
    """A search whose champion seeds every strategy of a run: the two-point protocol.

    Attributes:
        env: where the seed genome evolves.
        arm: how it evolves.
        evaluations: the most that it may take.
    """

    env: Source
    arm: Arm
    evaluations: int


Side = Strategy | Arm | str
Sides = Mapping[str, Side] | Sequence[Side]


def label_arms(sides: Sides, engine: Engine | None, options: Mapping[str, Any]) -> dict[str, Arm]:
    """An arm for each side, with the study's engine and options where it brings none."""
    if not isinstance(sides, Mapping | list | tuple) or not sides:
        raise SearchError(f"a study needs a list or a dict of strategies, not {sides!r}")
    labelled = sides.items() if isinstance(sides, Mapping) else [(None, side) for side in sides]
    arms: dict[str, Arm] = {}
    for label, side in labelled:
        side = build("strategy", {"name": side}) if isinstance(side, str) else side
        arm = side if isinstance(side, Arm) else Arm(side)
        kind = type(arm.strategy)
        name = NAMES.get(kind, kind.__name__) if label is None else str(label)
        if name in arms:
            raise SearchError(f"two strategies are called {name!r}: give each a label of its own")
        arms[name] = dataclasses.replace(
            arm, engine=arm.engine or engine, options={**options, **arm.options}
        )
    return arms


def expand[T](
    sides: Mapping[str, T], sweep: Sweep, vary: Callable[[T, str, Any], T | None]
) -> list[tuple[Place, T]]:
    """Each side at every combination of values. `vary` gives None where a setting is not its."""
    placed = [(Place(name), side) for name, side in sides.items()]
    for setting, given in sweep.items():
        values = _values(setting, given)
        before, placed = placed, []
        for place, side in before:
            varied = [
                (Place(place.side, {**place.values, setting: describe(value)}), variant)
                for value in values
                if (variant := vary(side, setting, value)) is not None
            ]
            placed += varied or [(place, side)]
            if len(placed) > MAX_ARMS:
                raise SearchError(f"the sweep makes more than the limit of {MAX_ARMS:,} arms")
        if not any(setting in place.values for place, _ in placed):
            raise SearchError(f"no arm has the setting {setting!r}, so it cannot be swept")
    labels = [place.label for place, _ in placed]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise SearchError(f"the sweep makes the arm {repeated[0]!r} twice")
    return placed


def _values(setting: str, given: Iterable[Any]) -> list[Any]:
    part, _, name = setting.partition(".")
    if not (setting in OPTIONS or (name and part in ("strategy", "engine", "env"))):
        raise SearchError(
            f"cannot sweep {setting!r}: name strategy.SETTING, engine.SETTING, env.SETTING "
            f"or one of {', '.join(OPTIONS)}"
        )
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    values = list(itertools.islice(given, MAX_ARMS + 1)) if is_list else []
    if not values:
        raise SearchError(f"the sweep of {setting} needs a list of values, not {given!r}")
    return values


def sweep_arms(arms: Mapping[str, Arm], sweep: Sweep, env: Source) -> dict[str, Arm]:
    def vary(arm: Arm, setting: str, value: Any) -> Arm | None:
        part, _, name = setting.partition(".")
        if part == "env":
            return dataclasses.replace(arm, env=with_keywords(arm.env or env, {name: value}))
        if not name:
            return dataclasses.replace(arm, options={**arm.options, setting: value})
        if part == "engine" and arm.engine is None:
            raise SearchError(f"to sweep {setting}, say which engine, with engine=")
        owner: Any = arm.strategy if part == "strategy" else arm.engine
        fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
        if name not in [field.name for field in fields]:
            return None
        return dataclasses.replace(arm, **{part: dataclasses.replace(owner, **{name: value})})

    placed = expand(arms, sweep, vary)
    return {place.label: dataclasses.replace(arm, place=place) for place, arm in placed}


def with_keywords(env: Source, keywords: Mapping[str, Any]) -> EnvSpec:
    """The spec of what `gymnasium.make(env, **keywords)` would make."""
    if isinstance(env, str) and env in gymnasium.registry:
        env = gymnasium.spec(env)
    if not isinstance(env, EnvSpec):
        raise SearchError(
            "to sweep its settings, give the environment's registered id; "
            "or give each Arm an env of its own"
        )
    kwargs = {**env.kwargs, **keywords}
    makes_own = {key: kwargs.pop(key) for key in MAKE_KEYWORDS if key in kwargs}
    return dataclasses.replace(env, kwargs=kwargs, **makes_own)
