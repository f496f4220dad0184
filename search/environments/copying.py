"""Copies of a live environment."""

import io
import pickle
import random
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.utils import EzPickle


def pickled(env: gymnasium.Env | gymnasium.vector.VectorEnv, reseeded: bool = False) -> bytes:
    """With `reseeded`, every random generator in a copy has a fresh seed of its own."""
    data = io.BytesIO()
    (_Reseeding if reseeded else _Faithful)(data).dump(env)
    return data.getvalue()


class _Faithful(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """`EzPickle` would rebuild from the arguments alone, forgetting changed attributes."""
        if not isinstance(value, EzPickle):
            return super().reducer_override(value)
        attributes = {key: part for key, part in vars(value).items() if _stands_alone(part, value)}
        return _rebuild, (type(value), value._ezpickle_args, value._ezpickle_kwargs, attributes)


class _Reseeding(_Faithful):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.random.Generator):
            return np.random.default_rng, ()
        if isinstance(value, np.random.RandomState | random.Random):
            return type(value), ()
        return super().reducer_override(value)


def _stands_alone(part: object, owner: object) -> bool:
    """Whether an attribute can be pickled without its owner. The constructor remakes the rest."""

    class Trial(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> None:
            if value is owner:
                raise pickle.PicklingError

    try:
        Trial(io.BytesIO()).dump(part)
    except Exception:
        return False
    return True


def _rebuild(kind: type, args: tuple, kwargs: dict[str, Any], attributes: dict[str, Any]) -> Any:
    value = kind(*args, **kwargs)
    vars(value).update(attributes)
    return value
