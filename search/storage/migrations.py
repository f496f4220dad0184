"""What earlier releases stored, turned into today's format. Nothing else knows of old formats."""

from typing import Any

import numpy as np

from search.engines import ENGINES
from search.engines.neat_python.state import from_format_1
from search.engines.survival.archive import DEPTH, NOBODY
from search.genomes.genes import GENE
from search.genomes.record import uncentred
from search.storage import catalogue
from search.storage.checkpoint import FORMAT, Checkpoint
from search.storage.codec import Codec
from search.strategies import STRATEGIES

Plain = dict[str, Any]

# The settings that format 1 lacked, with the values that it ran under.
ENGINE = {"patience": 0, "patience_growth": 1.4, "scale_inputs": False}
MUTATION = ENGINE | {"retest": 0.0, "start_inputs": None}
RAN_UNDER: dict[str, Plain] = {
    "steady-state": MUTATION,
    "map-elites": MUTATION,
    "neat-python": ENGINE | {"crossover": "stock"},
}
STRATEGY_STATES = {  # by the attribute that marks each
    "mean_novelty": ("archive", "schedule", "mean_novelty"),
    "early_best": ("bar", "early_best", "buffer", "switched_at"),
    "turnovers": ("bar", "turnovers", "recent"),
}
RECORDS = ("Facts", "Genome", "Genomes", "Outcomes", "Pool", "Restart", "Shape")


def upgrade_search(stored: Plain, version: int) -> Plain:
    """The settings of a search. One that it lacks gets today's default."""
    search: Plain = {"fitness": None, "record": False, catalogue.OLDER_DEFAULTS: True} | stored
    search.pop("first_format", None)
    for what, kinds in (("strategy", STRATEGIES), ("engine", ENGINES)):
        if (
            isinstance(table := search.get(what), dict)
            and (name := str(table.get("name"))) in kinds
        ):
            lacking = RAN_UNDER.get(name, {}) if version == 1 else {}
            search[what] = (
                table | catalogue.describe(catalogue.defaults(kinds[name])) | lacking | table
            )
    return search


def upgrade_checkpoint(stored: Checkpoint, settings: Plain) -> None:
    """The states of a search or an optimiser that has these settings."""
    with stored.checking():
        if stored.format == 1:
            _from_format_1(stored, settings)
        if stored.format < FORMAT:
            _from_format_2(stored.states, stored.codec)


def _from_format_2(states: Plain, codec: Codec) -> None:
    """An engine was one part, restarts were another, and a search measured the inputs."""
    optimiser, restarts, engine = states["optimiser"], states.pop("restarts"), states["engine"]
    _upgrade_records(states, codec)
    optimiser.pop("uncentred", None)
    optimiser |= {"restarts": restarts["count"], "progress": restarts["attempt"]}
    score = engine.pop("score", None)
    if (
        optimiser["pool"]
        and score
        and _length(score, codec) == _length(optimiser["pool"]["born"], codec)
    ):
        optimiser["pool"]["score"] = score
    states["engine"] = {"rng": engine.pop("rng", optimiser["rng"])}
    states["proposer"], states["survival"] = engine, {}
    if "cloud" in engine:
        engine["distribution"] = engine.pop("cloud")
    elif "ledger" in engine:
        states["proposer"] = {name: engine.pop(name) for name in ("ledger", "order")}
        states["survival"] = engine
        if "grid" in engine:
            states["survival"] = _grid(engine, optimiser, codec)
        if species := engine.pop("species", None):
            engine["ranking"] = {"score": score, "species": species.pop("of_members"), **species}
    if loop := states.get("loop"):
        history = loop["history"]
        history["points"] = {
            "rows": codec.encode(np.array(history["points"], float).reshape(-1, 3))
        }
        loop.pop("watching", None)
        loop["fingerprint"] = (loop.pop("survey", None) or {}).get("fingerprint")
        states["evaluator"] = {}
        if senses := loop.pop("senses", None):
            optimiser["statistics"] = _statistics(senses, loop["searched_steps"], codec)


def _grid(old: Plain, optimiser: Plain, codec: Codec) -> Plain:
    """The elites were the optimiser's pool."""
    if not (layout := old["grid"]):
        return {}
    table = np.full((_length(old["cells"], codec), DEPTH), NOBODY)
    table[:, 0] = np.arange(len(table))
    archive = {
        "log": optimiser["pool"],
        "count": len(table),
        "cells": old["cells"],
        "table": codec.encode(table),
    }
    state = {"empty_score": layout.pop("floor"), "is_over": optimiser["order"] is not None}
    return state | {"layout": layout, "archive": archive}


def _upgrade_records(plain: Any, codec: Codec) -> None:
    """Wherever they are, a user's strategy included."""
    if isinstance(plain, dict) and {"whitening", "first_inputs"} <= plain.keys():
        del plain["whitening"]
    if isinstance(plain, dict) and {"plays", "born", "facts"} <= plain.keys():
        plain["score"] = codec.encode(np.zeros(_length(plain["born"], codec)))
    if isinstance(plain, dict | list):
        for part in plain.values() if isinstance(plain, dict) else plain:
            _upgrade_records(part, codec)


def _statistics(old: Plain, steps: int, codec: Codec) -> Plain:
    deviation = np.sqrt(codec.arrays[old["squares"]] / old["count"])
    return {name: old[name] for name in ("count", "mean", "low", "high")} | {
        "deviation": codec.encode(deviation),
        "precision": codec.encode(np.zeros_like(deviation)),
        "steps": steps,
        "due": old["next_watch"],
    }


def _length(key: str, codec: Codec) -> int:
    return len(codec.arrays[key])


def _from_format_1(stored: Checkpoint, search: Plain) -> None:
    """Format 1 was the attributes of the loop and of all that it held."""
    codec = stored.codec
    for key, array in codec.arrays.items():
        codec.arrays[key] = uncentred(array) if array.dtype == GENE else array
    packed = dict(stored.states[1])
    packed_strategy, packed_engine = packed.pop("strategy"), packed.pop("engine")
    old, engine = _plain(["object", packed], codec), _plain(packed_engine, codec)
    strategy = _plain(packed_strategy, codec)
    stored.states = {
        "optimiser": _optimiser(old, engine, codec),
        "restarts": _restarts(strategy, old),
        "strategy": _strategy(packed_strategy, "name" in search["strategy"], codec),
        "engine": _engine(engine, old, codec),
        "loop": _loop(old, codec),
        "referee": _referee(old, search["environment"]),
        "measures": ["list", []],
    }
    stored.settings = {"picked": search["engine"]}


def _optimiser(old: Plain, engine: Plain, codec: Codec) -> Plain:
    done = len(codec.arrays[old["measured"]["fitness"]]) if old["measured"] else 0
    evaluations, order = old["evaluations"] - done, engine.get("order", {"genomes": None})
    asked = None
    if batch := old["batch"]:
        size = len(codec.arrays[batch["spans"]])
        born = codec.encode(np.arange(evaluations + 1, evaluations + 1 + size))
        asked = {"genomes": batch | {"born": born}, "parents": _no_parents(size, codec)}
    return {
        "rng": old["rng"],
        "facts": old["pool"]["facts"] if old["pool"] else {},
        "evaluations": evaluations,
        "pool": old["pool"],
        "founders": order["genomes"],
        "order": order if old["restarted"] else None,
        "asked": asked,
    }


def _restarts(strategy: Plain, old: Plain) -> Plain:
    waited, barren = strategy.get("measured", 0), strategy.get("searched", 0)
    attempt = {"newcomers": old["evaluations"], "waited": waited, "barren": barren}
    return {"attempt": attempt, "count": strategy.get("restarts", 0)}


def _strategy(packed: Any, ours: bool, codec: Codec) -> Any:
    tag, content = packed
    if tag != "object" or not {"archive", "schedule", "mean_novelty"} <= content.keys():
        return {} if ours else _repacked(packed, codec)
    names = [name for mark, names in STRATEGY_STATES.items() if mark in content for name in names]
    state = {name: _plain(content[name], codec) for name in names}
    state["archive"] = {"rows": state["archive"]}
    if ours:
        return state
    own = {name: _repacked(part, codec) for name, part in content.items() if name not in state}
    return ["object", own | {"_state": ["State", state]}]


def _engine(old: Plain, loop: Plain, codec: Codec) -> Any:
    if "counters" in old:
        *_, feed_forward = (loop["batch"] or loop["pool"]["genomes"])["shape"]
        links = codec.arrays[old["links"]]
        return codec.encode(from_format_1(old | {"links": links}, feed_forward))
    state = {name: old[name] for name in ("rng", "ledger", "order")}
    if "cells" in old:
        grid = {name: old[name] for name in ("low", "size", "side", "bounded", "floor")}
        laid = len(codec.arrays[old["low"]]) > 0
        fitness = {"cells": old["cells"], "fitness": old["fitness"], "score": old["fitness"]}
        return state | fitness | {"grid": grid if laid else None}
    state |= {"threshold": old["threshold"], "births": old["births"]}
    if "ranked" in old:
        species = {name: old[name] for name in ("ranked", "limits", "wheel")}
        state |= {"score": old["score"], "species": species | {"of_members": old["species"]}}
    return state


def _loop(old: Plain, codec: Codec) -> Plain:
    history = old["history"]
    points = [(point[0], point[-1], None) for point in codec.arrays[history["points"]].tolist()]
    measured = [
        codec.arrays[part["fitness"]].max() for part in (old["pool"], old["measured"]) if part
    ]
    best = max([old["referee"]["best_fitness"], *map(float, measured)])
    return {
        "rng": old["episode_rng"],
        "history": history | {"points": points, "best_fitness": best},
        "seeds": old["episode_seeds"],
        "measured": old["measured"],
        "searched_steps": int(old["steps"]),
        "steps_taken": int(old["steps"]),
        "seconds": old["seconds"],
    }


def _referee(old: Plain, environment: Plain) -> Plain:
    referee = old["referee"]
    mazes_only = catalogue.OWN_CODE not in environment and "maze" in environment["kwargs"]
    return {
        "noisy": not mazes_only,
        "champion": referee["best"],
        "fitness": referee["best_fitness"],
        "trial": referee["best_trial"],
        "contender": referee["contender"] and referee["contender"][0],
        "searched_steps": int(old["steps"]),
        "episode_length": old["steps"] / old["evaluations"] / len(old["episode_seeds"]),
        **{name: referee[name] for name in ("first_solver", "solved_at", "rejected")},
    }


def _plain(packed: Any, codec: Codec) -> Any:
    """A [tag, content] of format 1, as `Codec` spells it."""
    if not isinstance(packed, list):
        return packed
    tag, content = packed
    if tag == "scalar":
        return codec.arrays[content].item()
    if tag == "offered":
        return _plain(content, codec)
    if tag == "dict":
        return {_key(key): _plain(part, codec) for key, part in content}
    if tag in ("list", "tuple", "Shape", "Restart"):
        parts = [_plain(part, codec) for part in content]
        order = dict(zip(("genomes", "add_node", "add_link"), parts, strict=False))
        return order if tag == "Restart" else parts
    if tag == "object" or tag in RECORDS:
        record = {name: _plain(part, codec) for name, part in content.items()}
        return _pool(record, codec) if tag == "Pool" else record
    return content


def _key(packed: Any) -> Any:
    return repr(packed) if isinstance(packed, list) else packed


def _pool(pool: Plain, codec: Codec) -> Plain:
    size = len(codec.arrays[pool["born"]])
    del pool["patience"]
    return pool | {
        "genomes": pool["genomes"] | {"born": pool["born"]},
        "parents": _no_parents(size, codec),
        "plays": codec.encode(np.ones(size, np.int64)),
    }


def _no_parents(size: int, codec: Codec) -> str:
    return codec.encode(np.zeros((size, 2), np.int64))


def _repacked(packed: Any, codec: Codec) -> Any:
    """A user's attributes are packed as before, but for our records among them."""
    if isinstance(packed, dict):
        return {name: _repacked(part, codec) for name, part in packed.items()}
    if not isinstance(packed, list):
        return packed
    if len(packed) == 2 and packed[0] in RECORDS and isinstance(packed[1], dict | list):
        return [packed[0], _plain(packed, codec)]
    return [_repacked(part, codec) for part in packed]
