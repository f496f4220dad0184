"""Recent episodes by network and seed. About a fifth of children compute what a parent did."""

import numpy as np

from search.compiled.jit import compiled, inlined
from search.genomes.network import Networks

BYTES = 2**20
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Memo:
    """A new entry replaces whichever has its slot: forgetting costs time, and changes nothing."""

    def __init__(self, fields: int) -> None:
        slots = BYTES // (8 * fields) + 1
        self.keys = np.zeros(slots, np.uint64)
        self.steps = np.zeros(slots, np.int64)
        self.states = np.zeros((slots, fields))

    def recall(
        self, networks: Networks, seeds: np.ndarray, states: np.ndarray, steps: np.ndarray
    ) -> np.ndarray:
        """Fill in the episodes that are known, and return every episode's key."""
        keys = _fingerprints(networks.nodes, networks.links, networks.starts, seeds)
        _recall(keys, states, steps, self.keys, self.states, self.steps)
        return keys

    def remember(self, keys: np.ndarray, states: np.ndarray, steps: np.ndarray) -> None:
        _remember(keys, states, steps, self.keys, self.states, self.steps)


@compiled
def _fingerprints(
    nodes: np.ndarray, links: np.ndarray, starts: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    keys = np.empty((len(starts) - 1) * len(seeds), np.uint64)
    for row in range(len(starts) - 1):
        key = SCRAMBLE
        for index in range(starts[row], starts[row + 1]):
            node = nodes[index]
            for trait in (node.bias, node.response):
                key = _mix(key, np.float64(trait).view(np.uint64))
            key = _mix(
                key, (node.last - node.first) << 16 | node.activation << 8 | node.aggregation
            )
            for link in range(node.first, node.last):
                weight = np.float64(links[link].weight).view(np.uint64)
                key = _mix(key, _mix(weight, links[link].source * SCRAMBLE))
        for place, seed in enumerate(seeds):
            keys[row * len(seeds) + place] = _mix(_mix(key, seed), 0)
    return keys


@inlined
def _mix(key: np.uint64, word: int | np.uint64) -> np.uint64:
    key = (key ^ np.uint64(word)) * SCRAMBLE
    return key ^ (key >> np.uint64(29))


@compiled
def _recall(
    keys: np.ndarray,
    states: np.ndarray,
    steps: np.ndarray,
    known_keys: np.ndarray,
    known_states: np.ndarray,
    known_steps: np.ndarray,
) -> None:
    for row, key in enumerate(keys):
        slot = key % np.uint64(len(known_keys))
        if known_keys[slot] == key:
            steps[row] = known_steps[slot]
            for field in range(states.shape[1]):
                states[row, field] = known_states[slot, field]


@compiled
def _remember(
    keys: np.ndarray,
    states: np.ndarray,
    steps: np.ndarray,
    known_keys: np.ndarray,
    known_states: np.ndarray,
    known_steps: np.ndarray,
) -> None:
    for row, key in enumerate(keys):
        slot = key % np.uint64(len(known_keys))
        known_keys[slot], known_steps[slot] = key, steps[row]
        for field in range(states.shape[1]):
            known_states[slot, field] = states[row, field]
