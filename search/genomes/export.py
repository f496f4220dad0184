"""A genome and its pair of spaces, written as a Python module that needs only NumPy.

Everything of the user's, such as a dictionary's keys, is written by `ascii`, and so stays text.
"""

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from gymnasium import spaces

from search.errors import SearchError
from search.files import PathLike, write_bytes
from search.genomes import standalone
from search.genomes.functions import ACTIVATIONS, AGGREGATIONS, UNCENTRED
from search.genomes.genes import Table
from search.genomes.network import Networks, express, shift_of
from search.genomes.policy import Policies
from search.genomes.spaces import span_of

INDENT = "    "
WIDTH = 100
HEAD = '''\
"""A policy evolved with mazenav-gym. It needs only NumPy.

    policy = Policy()  # a new one for each episode
    action = policy(observation)
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike'''
POLICY = '''\
class Policy:
    """A function from observation to action, for one episode."""

    def __init__(self):
        self.network = Network(NODES, inputs={inputs}, outputs={outputs}, recurrent={recurrent})

    def __call__(self, observation):
        return to_action(self.network(to_inputs(observation)))


def to_inputs(observation):
    return {to_inputs}.astype(float)


def to_action(outputs):
{to_action}


# In the order in which they are computed. The weights include any scaling of the inputs.
NODES = {{
{nodes}
}}
'''


def write_module(
    path: PathLike, genome: Table, observations: spaces.Space, actions: spaces.Space
) -> None:
    """`genome` is a table of one."""
    if Path(path).suffix != ".py":
        raise SearchError(f"{path}: the name of a Python module must end in .py")
    Policies(observations, actions).check(genome.shape)
    inputs, outputs, feed_forward = genome.shape
    network = express(genome)
    policy = POLICY.format(
        inputs=inputs,
        outputs=outputs,
        recurrent=not feed_forward,
        to_inputs=_to_inputs(observations),
        to_action=_indented(_to_action(actions, network.nodes["activation"][:outputs])),
        nodes=_indented(_nodes(network, inputs)),
    )
    write_bytes(path, "\n\n\n".join([HEAD, *_parts_used_by(policy), policy]).encode())


def _parts_used_by(code: str) -> list[str]:
    words, sources = set(re.findall(r"\w+", code)), []
    for name, part in reversed(vars(standalone).items()):  # a part may use those above it
        if name in words and callable(part) and part.__module__ == standalone.__name__:
            sources.append(inspect.getsource(part).rstrip())
            words.update(re.findall(r"\w+", sources[-1]))
    return sources[::-1]


def _nodes(network: Networks, inputs: int) -> Iterator[str]:
    nodes = network.nodes[: network.starts[1]]
    for number in nodes["next"].tolist():
        node = nodes[number]
        links = network.links[node["first"] : node["last"]].tolist()
        yield f"{number}: Node("
        yield f"{INDENT}{ACTIVATIONS[node['activation'] % UNCENTRED]}_activation,"
        yield f"{INDENT}{AGGREGATIONS[node['aggregation']]}_aggregation,"
        yield f"{INDENT}bias={float(node['bias'])!r},"
        yield f"{INDENT}response={float(node['response'])!r},"
        yield f"{INDENT}weights={{"
        yield from (f"{INDENT * 2}{place - inputs}: {weight!r}," for place, weight in links)
        yield f"{INDENT}}},"
        yield "),"


def _to_inputs(space: spaces.Space) -> str:
    if isinstance(space, spaces.Box) and len(space.shape) == 1:  # a policy takes these unrounded
        return "numbers(observation, 'float64')"
    return _flattened(space, "observation").replace("\n", f"\n{INDENT}")


def _flattened(space: spaces.Space, value: str) -> str:
    """An expression for what `gymnasium.spaces.flatten` makes of the expression `value`."""
    if not spaces.flatten.dispatch(type(space)).__module__.startswith("gymnasium."):
        raise SearchError(
            f"a {type(space).__name__} is flattened by your own code, which cannot be exported: "
            "export for the environment in a FlattenObservation wrapper"
        )
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return f"numbers({value}, '{space.dtype}')"
        case spaces.Discrete():
            return f"one_hot({value}, starts=[{space.start}], sizes=[{space.n}])"
        case spaces.MultiDiscrete():
            return f"one_hot({value}, starts={_list(space.start)}, sizes={_list(space.nvec)})"
        case spaces.Text():
            return f"letters({value}, {''.join(space.character_list)!a}, {space.max_length})"
        case spaces.OneOf():
            readers = (f"lambda value: {_flattened(part, 'value')}" for part in space.spaces)
            return f"one_of({value}, {_listed(readers)}, size={spaces.flatdim(space)})"
        case spaces.Tuple() | spaces.Dict():
            keyed = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
            parts = (_flattened(part, f"{value}[{_key(key)}]") for key, part in keyed)
            return f"np.concatenate({_listed(parts)})"
    raise SearchError(f"the observation space {space!s:.200} cannot be exported")


def _key(key: object) -> str:
    if isinstance(key, str):
        return ascii(str.__str__(key))  # the text alone, whatever a subclass would print
    if isinstance(key, int | np.integer):
        return str(int(key))
    raise SearchError(f"only keys that are text or whole numbers can be exported, not {key!r}")


def _to_action(space: spaces.Space, activations: np.ndarray) -> Iterator[str]:
    if isinstance(space, spaces.Discrete):
        yield "largest = max(range(len(outputs)), key=lambda number: outputs[number])"
        yield f"return np.{space.dtype}({space.start} + largest)"
        return
    if isinstance(space, spaces.MultiDiscrete):
        yield f"options = np.split(outputs, {_list(np.cumsum(space.nvec)[:-1])})"
        yield f"action = np.add({_list(space.start)}, [part.argmax() for part in options])"
    else:
        yield from _signals(activations)
        yield from _within(space) if isinstance(space, spaces.Box) else ["action = signals > 0"]
    yield f"return action.astype('{space.dtype}').reshape({space.shape})"


def _signals(activations: np.ndarray) -> Iterator[str]:
    shifts = np.array([shift_of(code) for code in activations.tolist()])
    yield "# Each output on a scale from -1 to 1. One that has overflowed to NaN counts as 1."
    yield f"signals = outputs * {_list(1 + shifts)} - {_list(shifts)}"
    yield "signals = np.fmax(-1.0, np.fmin(1.0, signals))"


def _within(space: spaces.Box) -> Iterator[str]:
    for name, values in span_of(space)._asdict().items():
        yield f"{name} = np.array({_list(values)})"
    yield "action = np.clip(middle + half * signals, low, high)"
    if not np.issubdtype(space.dtype, np.floating):
        yield "action = action.round()"


def _list(values: np.ndarray) -> str:
    text = ", ".join(map(repr, values.ravel().tolist()))
    if len(text) < WIDTH // 2:
        return f"[{text}]"
    lines = textwrap.wrap(text, WIDTH - 3 * len(INDENT), break_on_hyphens=False)
    return f"[\n{_indented(lines)}\n]"


def _listed(expressions: Iterable[str]) -> str:
    return f"[\n{_indented(f'{expression},' for expression in expressions)}\n]"


def _indented(lines: Iterable[str]) -> str:
    return textwrap.indent("\n".join(lines), INDENT)
