"""An optimiser whose batches come in turn from several strategies and engines: its phases."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from search.engines import Engine, EvolutionStrategy, Gaussian, Latest, SteadyState
from search.engines.proposers.model import are_whole
from search.engines.proposers.planner import Planner
from search.genomes.batch import Genomes
from search.optimiser import schedule
from search.optimiser.optimiser import Optimiser, OptimiserState
from search.optimiser.schedule import CLIMB, EXPLORE, PLAN, POLISH, Record
from search.parts import State, Stateless, settings
from search.pool import SUCCESS_RATE, Batch, Choices, Outcomes, Pool, Restart, Strategy, Verdict
from search.storage.checkpoint import Checkpoint
from search.strategies.fitness import Fitness

SHARED = ("facts", "evaluations", "best", "best_fitness", "descent")  # by the phases' states
MOST_FINDS = 16
PLANNERS_START, TABULAR_WEIGHT = 10_000, 6.0  # its lead in steps, and its weight, if tabular
POLISHER: dict[str, Any] = {"population": 64, "rate": 1.3, "decay": 0, "widening": 1}
# Its step and pace, in turn: bold to smooth a fragile path, and careful to aim precisely.
POLISHING = ((0.3, 0.7), (0.15, 0.35))
MOST_BARREN = 40  # batches in a row without a find, after which a polisher has lost its way
MOST_POLISHED = 700  # batches to make a success reliable, at first: a fresh start is then quicker
POLISHER_WAIT = 1.5  # at which it takes newer finds, if there are any


@settings
class Success(Stateless):
    """The score is the rate of success. Of those with none, only the fittest few score much."""

    def judge(self, pool: Pool) -> Verdict:
        rank = np.sort(pool.fitness).searchsorted(pool.fitness) / len(pool)
        rate = _success_rate(pool)
        least = rate.min(initial=1, where=rate > 0)
        return Verdict(np.where(rate > 0, rate, least * rank**6 / 2), follows_fitness=True)


class Phase(NamedTuple):
    strategy: Strategy
    engine: Engine
    population: int


class TurnsState(State):
    active: str
    records: dict[str, Record]
    waiting: dict[str, OptimiserState]
    """The states of the other phases."""
    is_tabular: bool = False
    """Whether observations are whole numbers, so that the planner's model can be exact."""
    finds: Genomes | None = None
    """The explorer's latest successes, which the polisher has not had yet."""
    polishes: int = 0
    """How often the polisher has begun."""
    barren: int = 0
    """Its batches since the last that had a find."""
    highest: float = -np.inf
    """The fitness of the best episode that the climber has played."""


class Turns:
    """Holds a portfolio's own state, as a part that a checkpoint can store."""

    def __init__(self, state: TurnsState) -> None:
        self.state = state


class Portfolio(Optimiser):
    """Between two batches it may set its strategy, engine and state aside, and take up another's.

    The phases share the count of evaluations, the best genome and the record of descent. The
    strategy and the engine that it is given are the explorer's, but a Gaussian is the climber's.

    Args:
        phases: their names.
        choices: the task's actions, for the planner.
        The others are an `Optimiser`'s.
    """

    def __init__(
        self, *arguments: Any, phases: Sequence[str], choices: Choices | None, **options: Any
    ) -> None:
        inputs, outputs, strategy, engine, seed = arguments
        founders, self._planner = options.pop("start_from"), Planner()
        if choices is not None:
            self._planner.use(choices)
        super().__init__(*arguments, **options)
        self._phases: dict[str, Phase] = {}
        states = {}
        for name in phases:
            parts = self._parts_of(name, strategy, engine)
            takes_founders = name == CLIMB or (name == EXPLORE and _are_recurrent(founders))
            own: dict[str, Any] = options | {
                "start_from": founders if takes_founders else None,
                "record": False,
            }
            member = Optimiser(inputs, outputs, *parts, seed, **own)
            self._phases[name], states[name] = Phase(*parts, member.population), member.state
        records = {name: Record() for name in phases if name != POLISH}
        seen = options.get("observations")
        is_tabular = bool(PLAN in phases and seen and are_whole(np.concatenate(seen)))
        first = PLAN if is_tabular else next(iter(phases))
        records[first].clock = -PLANNERS_START if is_tabular else 0
        self._turns = Turns(TurnsState(first, records, states, is_tabular))
        self._take_up(first)
        del states[first]

    def tell(self, fitness: Any, *columns: Any, **options: Any) -> None:
        """As an optimiser's, given whole `Outcomes` and whole trajectories."""
        outcomes, batch, name = fitness, self.batch, self._turns.state.active
        if name == PLAN:
            self._planner.observe(options["observations"])
        were_finds = name == POLISH and self.state.order is not None
        super().tell(outcomes, *columns, **options)
        if were_finds:  # they were chosen for their luck, so they set no level
            return
        self._keep_record(name, outcomes, float(outcomes.steps.sum()) * batch.repeats)
        if name in (EXPLORE, POLISH) and POLISH in self._phases and self.state.facts.noisy:
            self._note_finds(batch.genomes, outcomes)

    @property
    def guess(self) -> Genomes | None:
        """The leading phase's."""
        turns = self._turns.state
        if (name := schedule.leader(turns.records)) is None:
            return None
        guess = self._phases[name].engine.proposer.guess()
        scaling = turns.waiting.get(name, self.state).scaling
        if guess is not None and name == PLAN:  # its parent is the latest network
            guess = guess.named(np.array([self.evaluations]))
        return guess if guess is None or scaling is None else scaling.folded(guess)

    @property
    def engine_name(self) -> str:
        lead = schedule.leader(self._turns.state.records)
        if CLIMB not in self._phases or lead is None:
            return super().engine_name
        return "planner" if lead == PLAN else "evolution-strategy"

    def report(self) -> dict[str, Any]:
        return {**super().report(), "phase": self._turns.state.active}

    def parts(self) -> dict[str, object]:
        parts: dict[str, object] = {"optimiser": self, "turns": self._turns}
        for name, (strategy, engine, _) in self._phases.items():
            own = {"strategy": strategy, **engine.parts()}
            parts |= own if name == EXPLORE else {f"{name} {key}": own[key] for key in own}
        return parts

    def restore(self, stored: Checkpoint) -> None:
        """What an explorer stored by itself goes on with a fresh polisher."""
        parts = self.parts()
        alone = "turns" not in stored.states
        stored.restore({key: parts[key] for key in parts if key in stored.states or not alone})
        self.strategy, self.engine, self.population = self._phases[self._turns.state.active]

    def _parts_of(self, name: str, strategy: Strategy, engine: Engine) -> tuple[Strategy, Engine]:
        climbs = isinstance(engine.proposer, Gaussian)
        if name == EXPLORE:
            return strategy, SteadyState() if climbs else engine
        if name == CLIMB:  # wide steps are left to the other phases
            return Fitness(), engine if climbs else EvolutionStrategy(widening=1)
        if name == POLISH:
            return Success(), EvolutionStrategy(**POLISHER, wages=0)
        return Fitness(), Engine(self._planner, Latest(), scale_inputs=False)

    def _propose(self) -> Batch:
        if self.evaluations:
            self._hand_over_finds()
            weights = self._weights()
            self._switch_to(min(weights, key=lambda name: self._finish(name, weights[name])))
        return super()._propose()

    def _weights(self) -> dict[str, float]:
        records = self._turns.state.records
        lead, running = schedule.leader(records), dict(records)
        if PLAN in running and len(running) > 1 and self._planner.is_full:
            del running[PLAN]
        weights = schedule.weights(running, lead, self.state.facts.noisy)
        if PLAN in running and self._turns.state.is_tabular:
            weights[PLAN] = TABULAR_WEIGHT if PLAN in weights else 1.0
        return weights

    def _finish(self, name: str, weight: float) -> float:
        """The phase's clock after its next batch, roughly. The explorer's first is long."""
        record = self._turns.state.records[name]
        if name != EXPLORE or record.steps:
            return record.clock
        steps = sum(record.steps for record in self._turns.state.records.values())
        return record.clock + self._phases[name].population * steps / self.evaluations / weight

    def _keep_record(self, name: str, outcomes: Outcomes, steps: float) -> None:
        turns = self._turns.state
        record, weights = turns.records[name], self._weights()
        record.clock += steps / weights.get(name, 1.0)
        for other in turns.records.keys() - weights.keys():  # no steps are owed for a pause
            turns.records[other].clock = max(turns.records[other].clock, record.clock)
        if name == CLIMB:
            turns.highest = max(turns.highest, float(outcomes.fitness.max()))
        if name == CLIMB and not self.state.facts.noisy:  # its best episode is then its level
            record.note(steps, turns.highest, scores_differ=bool(np.ptp(outcomes.fitness)))
        elif name in (CLIMB, POLISH):
            record.note_batch(steps, outcomes.fitness, _success_rate(outcomes))
        else:
            record.note(steps, self._planner.level if name == PLAN else None)

    def _note_finds(self, genomes: Genomes, outcomes: Outcomes) -> None:
        """Lucky successes; and where there is a climber, episodes that beat all of its own."""
        turns, found = self._turns.state, _success_rate(outcomes) > 0
        if CLIMB in turns.records and turns.records[CLIMB].steps:
            found |= outcomes.fitness > turns.highest
        if turns.active == POLISH:
            turns.barren = 0 if found.any() else turns.barren + 1
        elif (found := found & ~outcomes.solved).any():
            finds = genomes[found] if turns.finds is None else turns.finds + genomes[found]
            turns.finds = finds[-MOST_FINDS:].compact()

    def _polisher_has_failed(self) -> bool:
        turns = self._turns.state
        if (record := turns.records.get(POLISH)) is None:
            return False
        is_late = record.best_success > 0 and record.batches > MOST_POLISHED * 1.1**turns.polishes
        return is_late or turns.barren >= MOST_BARREN

    def _hand_over_finds(self) -> None:
        turns = self._turns.state
        if self._polisher_has_failed():
            del turns.records[POLISH]
        record = turns.records.get(POLISH)
        is_free = record is None or (
            record.batches >= schedule.FEWEST_BATCHES[POLISH] and record.wait > POLISHER_WAIT
        )
        if turns.finds is not None and is_free:
            turns.records[POLISH] = Record(clock=min(each.clock for each in turns.records.values()))
            self._switch_to(POLISH)
            self._restart(Restart(turns.finds))
            gaussian = self.engine.proposer.state
            gaussian.step, gaussian.pace = POLISHING[turns.polishes % len(POLISHING)]
            turns.finds, turns.polishes, turns.barren = None, turns.polishes + 1, 0

    def _switch_to(self, name: str) -> None:
        turns = self._turns.state
        if name != turns.active:
            earlier = self.state
            self._take_up(name)
            del turns.waiting[name]
            turns.waiting[turns.active] = replace(earlier, descent=None, best=None)
            turns.active = name

    def _take_up(self, name: str) -> None:
        state = self._turns.state.waiting[name]
        state.pool = state.pool or self.state.pool  # until it has one of its own to show
        self.state = replace(state, **{key: getattr(self.state, key) for key in SHARED})
        self.strategy, self.engine, self.population = self._phases[name]


def _success_rate(outcomes: Outcomes) -> np.ndarray:
    return outcomes.info.get(SUCCESS_RATE, outcomes.solved.astype(float))


def _are_recurrent(founders: Any) -> bool:
    return not (founders and founders[0].shape.feed_forward)
