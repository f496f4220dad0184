"""What a strategy or an engine is made of: frozen settings, and a typed record of its state."""

import dataclasses
import itertools
import typing
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, dataclass_transform

import msgspec
import numpy as np
from msgspec import Meta

from search.display import short_repr
from search.errors import SearchError, check_choice

Share = Annotated[float, Meta(ge=0, le=1)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]

LONGEST_RANGE = 2_000_000  # more than any setting may hold, so that a vast one is refused quickly


class State(msgspec.Struct, forbid_unknown_fields=True, eq=False):
    """What changes during a run. A checkpoint stores it, and checks it field by field."""

    def __repr__(self) -> str:
        return short_repr(self, self.__struct_fields__)


class Part:
    """The base of every class that `@settings` decorates.

    What changes is in an engine's `state`, or a strategy's `_state`: users subclass strategies, and
    the plain name is left to them.
    """

    setting_types: ClassVar[dict[str, Any]] = {}

    def __post_init__(self) -> None:
        for name, kind in self.setting_types.items():
            if name in vars(self):
                vars(self)[name] = checked(name, vars(self)[name], kind)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.setting_types and name in vars(self) and is_ours(self):
            raise SearchError(
                f"{name} is frozen: make another {type(self).__name__}, "
                "as dataclasses.replace does, and a new search with it"
            )
        object.__setattr__(self, name, value)


class Stateless(Part):
    _state = State()
    forgets_all = True


@dataclass_transform()
def settings[Kind: type["Part"]](kind: Kind) -> Kind:
    """Make a dataclass whose fields are checked against their annotations, and then frozen."""
    fields = dataclasses.fields(dataclasses.dataclass(kind))  # type: ignore[arg-type]
    hints = typing.get_type_hints(kind, include_extras=True)
    kind.setting_types = {field.name: hints[field.name] for field in fields if field.init}
    return kind


def is_ours(part: object) -> bool:
    """A user's subclass is not: it may keep whatever it likes in its attributes."""
    return "setting_types" in vars(type(part))


def checked(name: str, value: Any, kind: Any) -> Any:
    """`value` as the annotation `kind` has it. NumPy's numbers and arrays count as Python's."""
    if kind is Any:
        return value
    if functions := [part for part in typing.get_args(kind) if typing.get_origin(part) is Callable]:
        if callable(value):
            return value
        (kind,) = (part for part in typing.get_args(kind) if part not in functions)
    if typing.get_origin(kind) is Literal:
        return check_choice(name, value, typing.get_args(kind))
    try:
        return msgspec.convert(msgspec.to_builtins(value, enc_hook=_as_builtin), kind)
    except (msgspec.ValidationError, TypeError) as error:
        cause = str(error).replace("`", "").replace("Expected", "expected")
        raise SearchError(f"{name} cannot be {value!r:.60}: {cause}") from None


def _as_builtin(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(itertools.islice(value, LONGEST_RANGE))
    raise TypeError(f"expected no {type(value).__name__}")
