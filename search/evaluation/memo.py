"""Recent episodes by network and first state. Many children compute what a parent did."""

import numpy as np

from search.compiled.arrays import copy_into
from search.compiled.jit import compiled, inlined
from search.genomes.network import Networks

BYTES = 2**22
TRIAL, REST = 4000, 60_000  # episodes
WORTHWHILE = 0.03  # of the episodes found; with fewer, looking costs more than it saves
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Keys, final states and steps, with a row for each episode."""


class Memo:
    """A new entry replaces whichever has its slot: forgetting costs time, and changes nothing."""

    def __init__(self, fields: int) -> None:
        slots = 1 << (BYTES // (8 * fields)).bit_length()
        self.known = (
            np.zeros(slots, np.uint64),
            np.zeros((slots, fields)),
            np.zeros(slots, np.int64),
        )
        self._tried = self._found = 0

    def recall(
        self, networks: Networks, states: np.ndarray, steps: np.ndarray
    ) -> np.ndarray | None:
        """Replace each known episode's first state by its last. Returns every episode's key.

        After a trial in which it found few, it rests, and returns None.
        """
        if self._tried >= TRIAL + REST or self._found > WORTHWHILE * TRIAL:
            self._tried = self._found = 0
        self._tried += len(steps)
        if self._tried - len(steps) >= TRIAL:
            return None
        keys = np.empty(len(steps), np.uint64)
        batch = keys, states, steps
        self._found += _recall(networks.nodes, networks.links, networks.starts, batch, self.known)
        return keys

    def remember(self, keys: np.ndarray, states: np.ndarray, steps: np.ndarray) -> None:
        _remember((keys, states, steps), self.known)


@compiled
def _recall(
    nodes: np.ndarray, links: np.ndarray, starts: np.ndarray, batch: Entries, known: Entries
) -> int:
    (keys, states, _), networks = batch, len(starts) - 1
    episodes = len(keys) // networks
    for episode in range(episodes):  # every network plays from the same first states
        keys[episode] = _state_key(states[episode])
    for network in range(networks - 1, -1, -1):  # so that those keys are the last to be replaced
        key = _network_key(nodes, starts[network], starts[network + 1], links)
        for episode in range(episodes):
            keys[network * episodes + episode] = _mix(key, keys[episode])
    found = 0
    for row in range(len(keys)):
        slot = _slot(keys[row], known)
        if known[0][slot] == keys[row]:
            _copy(known, slot, batch, row)
            found += 1
    return found


@compiled
def _remember(batch: Entries, known: Entries) -> None:
    for row in range(len(batch[0])):
        _copy(batch, row, known, _slot(batch[0][row], known))


@inlined
def _state_key(state: np.ndarray) -> np.uint64:
    key = SCRAMBLE
    for field in range(len(state)):
        key = _mix(key, _scrambled(state[field]))
    return key


@inlined
def _network_key(nodes: np.ndarray, first: int, last: int, links: np.ndarray) -> np.uint64:
    """A sum, whose terms need not wait in turn. So each says where in the network it belongs."""
    key, base = SCRAMBLE, np.int64(nodes[first].first)
    for slot in range(first, last):
        node = nodes[slot]
        kind = np.int64(node.activation) << 8 | node.aggregation
        place = (slot - first) << 40 | (node.last - base) << 16 | kind
        key += _mix(_mix(_scrambled(node.response), np.uint64(place)), _scrambled(node.bias))
    for link in range(base, np.int64(nodes[last - 1].last)):
        place = (link - base) << 32 | links[link].source
        key += _mix(_scrambled(links[link].weight), np.uint64(place))
    return key


@inlined
def _scrambled(number: float) -> np.uint64:
    return _mix(SCRAMBLE, np.float64(number).view(np.uint64))


@inlined
def _mix(key: np.uint64, word: np.uint64) -> np.uint64:
    key ^= word
    key = (key ^ (key >> np.uint64(32))) * SCRAMBLE
    return key ^ (key >> np.uint64(29))


@inlined
def _slot(key: np.uint64, known: Entries) -> int:
    return int(np.int64(key)) & (len(known[0]) - 1)


@inlined
def _copy(source: Entries, row: int, target: Entries, place: int) -> None:
    (keys, states, steps), (to_keys, to_states, to_steps) = source, target
    to_keys[place], to_steps[place] = keys[row], steps[row]
    copy_into(to_states[place], 0, states[row])
