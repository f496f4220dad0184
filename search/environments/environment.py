"""An environment as a search holds it: opened from any source, described, surveyed and copied."""

import functools
import inspect
import pickle
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import VectorEnv

from search.environments.compiled_env import CompiledEnv
from search.environments.copying import pickled
from search.environments.kernel import Declared, Kernel
from search.environments.layers import Layers
from search.environments.recipe import (
    WrapperSettings,
    describe_call,
    describe_wrappers,
    make,
    stored_spec,
)
from search.environments.slots import Slots
from search.environments.survey import Fingerprint, Survey, Surveyor
from search.environments.threshold import threshold_of
from search.errors import SearchError
from search.genomes.policy import Policies
from search.genomes.spaces import spaces_of
from search.storage.catalogue import OWN_CODE, describe

FINGERPRINT = "fingerprint"
NORMALISERS = (
    wrappers.NormalizeObservation,
    wrappers.NormalizeReward,
    wrappers.vector.NormalizeObservation,
    wrappers.vector.NormalizeReward,
)


class Portable(NamedTuple):
    """A source for another process, where the id may not be registered."""

    source: Source
    registered: EnvSpec | None


Live = gymnasium.Env | VectorEnv
Source = Live | str | EnvSpec | Callable[[], Live] | Portable


class Environment:
    """Opens a source. What it made itself, from an id or a factory, is closed by `close`.

    Attributes:
        declared: what the environment's `search_facts` says, unless something may have changed it.
        deterministic, seedless: as declared. What is only observed is in `survey`.
        episodes: how many an evaluation should average, by the environment's metadata.
    """

    def __init__(self, source: Source) -> None:
        if isinstance(source, Portable):
            if source.registered is not None:
                if isinstance(source.registered.entry_point, str):  # whose import may register it
                    load_env_creator(source.registered.entry_point)
                gymnasium.registry[source.registered.id] = source.registered
            source = source.source
        self.source = source
        self._layers: Layers | None = None
        self._survey: Survey | None = None
        self._settings = WrapperSettings()
        self._close: Callable[[], object] = lambda: None
        env, layers = self.env, self.layers
        self.policies = Policies(*spaces_of(env.envs if isinstance(env, Slots) else env))
        self.is_vector = isinstance(env, Slots)
        self.slot_count = env.count if isinstance(env, Slots) else 1
        # A fingerprint depends on the declared spaces alone, and not on how we would act.
        self.surveyor = Surveyor(Policies(env.observation_space, env.action_space), self.slot_count)
        self.threshold = env.threshold if isinstance(env, Slots) else threshold_of(layers)
        self.time_limit = layers.time_limit
        self.episodes: int = env.metadata.get("episodes", 1)
        # A wrapper or a subclass can change anything, so neither inherits what is declared.
        declares = "search_facts" in vars(type(layers.core)) or isinstance(layers.core, CompiledEnv)
        self.trusted = declares and not layers.changes
        self.declared: Declared = self._declaration() if self.trusted else {}
        self.deterministic: bool = self.declared.get("deterministic", False)
        self.seedless = self.deterministic or self.declared.get("seedless", False)

    @property
    def layers(self) -> Layers:
        if self._layers is None:
            env = _open(self.source)
            self._layers = Layers(env)
            if not isinstance(self.source, Live):
                self._close = weakref.finalize(self, env.close)
        return self._layers

    @property
    def env(self) -> gymnasium.Env:
        """Made anew if it has been closed."""
        return self.layers.outermost

    @property
    def kernel(self) -> Kernel | None:
        kernel = self.declared.get("kernel")
        unfit = kernel and kernel.branch_free and not _is_unit_box(self.env.action_space)
        return None if unfit else kernel

    def close(self) -> None:
        self._settings.after_steps()
        self._close()
        self._layers = None

    def longest_episode(self, otherwise: int) -> int:
        own_limit = inspect.getattr_static(self.layers.core, "max_steps", None)
        return self.time_limit or max(otherwise, own_limit if type(own_limit) is int else 0)

    def to_step(self) -> gymnasium.Env:
        """`env`, for a caller that will step it: see `WrapperSettings`."""
        self._settings.before_steps(lambda: self._wrappers)
        return self.env

    def survey(self) -> Survey:
        """It is made once, and refuses an environment that cannot be searched."""
        if self._survey is None:
            self._survey = Survey(False, None, []) if self.deterministic else self._surveyed()
        return self._survey

    def _surveyed(self) -> Survey:
        for layers in self._singles:  # by name, since unseeded noise may hide them
            for wrapper in (*self._vector_wrappers, *layers.wrappers):
                if isinstance(wrapper, NORMALISERS) and wrapper.update_running_mean:
                    raise _learning(type(wrapper).__name__)
        survey = self.surveyor.survey(env := self.to_step())
        if survey.fingerprint is None:
            suspects: list[Live] = [self._single.outermost] if self._single.changes else []
            suspects += [env.envs] if isinstance(env, Slots) and env.vector_wrappers else []
            for name in filter(None, map(self.surveyor.learning_wrapper, suspects)):
                raise _learning(name)
        return survey

    def check_is(self, fingerprint: Fingerprint, difference: str) -> None:
        """Refuse to go on if this is not the task that was surveyed."""
        if fingerprint and not self.surveyor.recognises(self.to_step(), fingerprint):
            raise SearchError(f"{self.name} {difference}: the same actions give another episode")

    @property
    def name(self) -> str:
        core, changes = self._single.core, self._single.changes
        name = core.spec.id if core.spec else type(core).__name__
        return f"{name} (with {', '.join(changes)})" if changes else name

    @property
    def _singles(self) -> list[Layers]:
        """The environment, or the slots of a vector environment if they are environments."""
        return (isinstance(self.env, Slots) and self.env.singles) or [self.layers]

    @property
    def _single(self) -> Layers:
        return self._singles[0]

    @property
    def _vector_wrappers(self) -> list[Any]:
        return self.env.vector_wrappers if isinstance(self.env, Slots) else []

    @property
    def _wrappers(self) -> list[Any]:
        """Those that the user added, from the inside out."""
        return (self._single.added if self._single.changes else []) + self._vector_wrappers[::-1]

    def portable(self) -> Portable:
        """A source from which another process gets this same task."""
        survey = self.survey()
        spec, source = self.layers.core.spec, self.source
        if isinstance(source, VectorEnv):
            raise SearchError("a vector environment cannot be copied to a worker: pass a factory")
        if isinstance(source, gymnasium.Env):
            source = self._copier(survey)
        elif isinstance(source, str) and spec is not None:
            source = spec.id
        return Portable(source, gymnasium.registry.get(spec.id) if spec else None)

    def _copier(self, survey: Survey) -> Callable[[], gymnasium.Env]:
        try:
            copier = functools.partial(pickle.loads, pickled(self.env))
            with copier() as copy:
                if Surveyor(self.surveyor.policies).recognises(copy, survey.fingerprint):
                    return copier
            cause = "a copy behaves differently"
        except Exception as error:
            cause = str(error)
        raise SearchError(f"cannot copy {self.name} to a worker ({cause}); pass a factory instead")

    def description(self) -> dict[str, Any]:
        """What `remake` needs. `own code` names whatever it may not make again."""
        layers = self._single
        spec = layers.core.spec
        description: dict[str, Any] = {"id": spec.id if spec else None, **self._keywords()}
        limit = spec.max_episode_steps if spec and isinstance(layers.core, Slots) else None
        description["max_episode_steps"] = layers.time_limit or limit
        self._settings.after_steps()
        if self._wrappers:
            description["wrappers"] = describe_wrappers(self._wrappers)
        if isinstance(self.env, Slots):
            description[OWN_CODE] = f"a vector environment of {self.slot_count}"
        elif not (isinstance(self.source, str | EnvSpec) or ("settings" in self.declared and spec)):
            description[OWN_CODE] = ", ".join(
                layers.changes or [f"a {type(layers.core).__name__} object"]
            )
        return description

    def _keywords(self) -> dict[str, Any]:
        if settings := self._declaration().get("settings"):
            return {"kwargs": describe(settings)}
        spec = self._single.core.spec
        if spec is None:
            return {"kwargs": {}}
        kwargs = {key: value for key, value in spec.kwargs.items() if key != "render_mode"}
        registered = gymnasium.registry.get(spec.id)
        return describe_call(kwargs, registered.kwargs if registered else {})

    def _declaration(self) -> Declared:
        core = self.layers.core
        return core.search_facts() if hasattr(core, "search_facts") else {}


def remake(description: Mapping[str, Any], **kwargs: Any) -> gymnasium.Env:
    """The environment in a stored description, with any changes. A file imports nothing."""
    spec = stored_spec(description)
    if description.get(FINGERPRINT) and not kwargs.keys() - {"render_mode"}:
        plain = Environment(spec)
        if not plain.surveyor.recognises(plain.env, description[FINGERPRINT]):
            raise SearchError(
                f"{spec.id} is not the task that this evolved in, which had "
                f"{description.get(OWN_CODE, 'other rules')}: name an environment to use instead"
            )
        plain.close()
    return make(spec, **kwargs)


def _open(source: Source) -> gymnasium.Env:
    if isinstance(source, str | EnvSpec):
        return make(source)
    env = source() if callable(source) and not isinstance(source, Live) else source
    if isinstance(env, VectorEnv):
        return Slots(env)
    if not isinstance(env, gymnasium.Env):
        raise SearchError(f"env must be a Gymnasium environment, its id or a factory, not {env!r}")
    if not (hasattr(env, "observation_space") and hasattr(env, "action_space")):
        raise SearchError(f"{type(env).__name__} needs an observation_space and an action_space")
    try:
        inspect.signature(env.unwrapped.reset).bind_partial(seed=0)
    except TypeError:
        raise SearchError(f"{type(env.unwrapped).__name__}.reset must take seed=") from None
    return env


def _learning(wrapper: str) -> SearchError:
    return SearchError(
        f"{wrapper} learns from one episode to the next, so a champion would not score the same "
        "again: remove it or freeze it. A search needs no normalised rewards, and scales its inputs"
    )


def _is_unit_box(space: gymnasium.Space) -> bool:
    is_box = isinstance(space, gymnasium.spaces.Box) and space.shape and space.dtype == np.float32
    return bool(is_box and (space.low == -1).all() and (space.high == 1).all())  # type: ignore[attr-defined]
