"""Gymnasium's spaces and a network's numbers: observations to inputs, and outputs to actions."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env, Wrapper, spaces, wrappers
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space, iterate

from search.errors import SearchError
from search.genomes.genes import check_size

Encoder = Callable[[Any, np.ndarray], None]
"""Writes an observation into an array of shape (inputs,), or a batch into (slots, inputs).

The numbers are those of `gymnasium.spaces.flatten`. It raises one of `MISFITS` if the observation
does not have the space's form.
"""
Decoder = Callable[[Any, np.ndarray, np.ndarray], Any]
"""From (the largest output's index, the outputs, their signals in [-1, 1]) to an action.

Given a row of each for many networks, it returns a batch of actions.
"""
MOST_CHOICES = 32
MISFITS = (ValueError, TypeError, LookupError)


def spaces_of(env: Env | VectorEnv) -> tuple[spaces.Space, spaces.Space]:
    """The observation space of one episode, and the actions that a policy should span."""
    if isinstance(env, str):
        raise SearchError(f"pass an environment, such as gym.make({env!r}), and not its id")
    observations, actions = _declared(env)
    if isinstance(actions, spaces.Box) and not actions.is_bounded():
        actions = _clipped_to(env) or actions
    return observations, actions


def _declared(env: Env | VectorEnv) -> tuple[spaces.Space, spaces.Space]:
    if isinstance(env, VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def _clipped_to(env: Env | VectorEnv) -> spaces.Space | None:
    """The action space beneath a `ClipAction`, which itself declares no bounds."""
    if isinstance(env, wrappers.ClipAction | wrappers.vector.ClipAction):
        return spaces_of(env.env)[1]
    if isinstance(env, Wrapper | VectorWrapper):
        return _clipped_to(env.env) if _declared(env)[1] == _declared(env.env)[1] else None
    if isinstance(env, SyncVectorEnv):
        return _clipped_to(env.envs[0])
    if isinstance(env, AsyncVectorEnv):
        with env.env_fns[0]() as first:
            return _clipped_to(first)
    return None


def count_inputs(space: spaces.Space) -> int:
    try:
        return spaces.flatdim(space)
    except ValueError, NotImplementedError:
        raise SearchError(
            f"unsupported observation space {space!s:.200}: it has no flat form; "
            "wrap the environment so that it gives only numbers"
        ) from None


def encoder_for(space: spaces.Space) -> Encoder:
    if spaces.flatten.dispatch(type(space)).__module__.startswith("gymnasium."):
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            return _number_encoder(space.dtype)
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            return _one_hot_encoder(space)
        if isinstance(space, spaces.Dict | spaces.Tuple):
            return _composite_encoder(space)

    def encode(value: Any, into: np.ndarray) -> None:
        each = [value] if into.ndim == 1 else iterate(batch_space(space, len(into)), value)
        into[...] = np.reshape([spaces.flatten(space, one) for one in each], into.shape)

    return encode


def _number_encoder(dtype: Any) -> Encoder:
    def encode(value: Any, into: np.ndarray) -> None:
        into[...] = np.asarray(value, dtype).reshape(into.shape)

    return encode


def _one_hot_encoder(space: spaces.Discrete | spaces.MultiDiscrete) -> Encoder:
    sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
    starts, groups = np.ravel(space.start), len(sizes)
    group = np.repeat(np.arange(groups), sizes)
    options = np.concatenate([start + np.arange(n) for start, n in zip(starts, sizes, strict=True)])

    def encode(value: Any, into: np.ndarray) -> None:
        chosen = np.asarray(value).reshape(*into.shape[:-1], groups)
        into[...] = hot = (chosen if groups == 1 else chosen.take(group, -1)) == options
        if np.count_nonzero(hot) != chosen.size:
            raise ValueError("a choice is out of range")

    return encode


def _composite_encoder(space: spaces.Dict | spaces.Tuple) -> Encoder:
    parts = dict(space.items() if isinstance(space, spaces.Dict) else enumerate(space))
    columns = _slices([count_inputs(part) for part in parts.values()])
    encoders = list(zip(parts, map(encoder_for, parts.values()), columns, strict=True))

    def encode(value: Any, into: np.ndarray) -> None:
        for key, encode_part, own in encoders:
            encode_part(value[key], into[..., own])

    return encode


def decoder_for(space: spaces.Space) -> tuple[int, Decoder]:
    """The number of outputs, and how they become an action."""
    if isinstance(space, spaces.Discrete):
        check_size(int(space.n))
        choices = space.start + np.arange(space.n, dtype=space.dtype)
        return len(choices), lambda largest, raw, signals: choices[largest]
    if isinstance(space, spaces.MultiDiscrete):
        return int(space.nvec.sum()), _choices_decoder(space)
    if isinstance(space, spaces.MultiBinary):
        return spaces.flatdim(space), lambda largest, raw, signals: _shaped(signals > 0, space)
    if isinstance(space, spaces.Box):
        return spaces.flatdim(space), _box_decoder(space)
    raise SearchError(
        f"unsupported action space {space}: use Box, Discrete, MultiDiscrete or MultiBinary"
    )


def few_actions(space: spaces.Space) -> np.ndarray | None:
    """Shape (actions, outputs): which outputs are on for each action, or each corner of a Box.

    None if there is only one, or more than `MOST_CHOICES`.
    """
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
        options = (np.eye(size, dtype=bool) for size in sizes)
    else:
        sizes = [2] * spaces.flatdim(space)
        options = (np.array([[False], [True]]) for _ in sizes)
    if not 1 < math.prod(sizes[: 2 * MOST_CHOICES]) <= MOST_CHOICES or 1 in sizes:
        return None
    return np.array([np.concatenate(parts) for parts in itertools.product(*options)])


def _choices_decoder(space: spaces.MultiDiscrete) -> Decoder:
    parts = _slices(space.nvec.ravel().tolist())

    def decode(largest: int, raw: np.ndarray, signals: np.ndarray) -> np.ndarray:
        chosen = np.array([raw[..., part].argmax(-1) for part in parts], space.dtype).T
        return _shaped(chosen, space) + space.start

    return decode


class Span(NamedTuple):
    """An action is `middle + half * signal`, kept between `low` and `high`."""

    middle: np.ndarray
    half: np.ndarray
    low: np.ndarray
    high: np.ndarray


def span_of(space: spaces.Box) -> Span:
    """A missing bound is put 2 from the other, and two missing bounds at ±1."""
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    has_low, has_high = space.bounded_below.ravel(), space.bounded_above.ravel()
    low = np.where(has_low, low, np.where(has_high, high - 2, -1.0))
    high = np.where(has_high, high, low + 2)
    return Span(low / 2 + high / 2, high / 2 - low / 2, low, high)


def _box_decoder(space: spaces.Box) -> Decoder:
    middle, half, low, high = span_of(space)
    dtype, shape = space.dtype, space.shape
    whole = not np.issubdtype(dtype, np.floating)
    if len(shape) == 1 and not whole and not middle.any():  # the usual cases, in fewer calls
        if (half == 1).all():
            return lambda largest, raw, signals: signals.astype(dtype)
        return lambda largest, raw, signals: (signals * half).astype(dtype)

    def decode(largest: int, raw: np.ndarray, signals: np.ndarray) -> np.ndarray:
        action = np.minimum(np.maximum(middle + half * signals, low), high)
        return _shaped(action.round() if whole else action, space)

    return decode


def _shaped(flat: np.ndarray, space: spaces.Space) -> np.ndarray:
    return flat.astype(space.dtype).reshape(flat.shape[:-1] + (space.shape or ()))


def _slices(sizes: list[int]) -> list[slice]:
    """Consecutive slices of these sizes."""
    return [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(sizes, initial=0))]
