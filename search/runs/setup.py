"""A search's checked arguments, from which its loop is made."""

import dataclasses
from copy import deepcopy
from typing import Any

from search.engines import EvolutionStrategy, Species, SteadyState
from search.engines.engine import Engine, check_first_population
from search.environments.environment import FINGERPRINT
from search.environments.survey import Fingerprint
from search.errors import SearchError
from search.evaluation.evaluator import Evaluator
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.optimiser.optimiser import Optimiser
from search.optimiser.portfolio import Portfolio
from search.optimiser.schedule import CLIMB, EXPLORE, PLAN, POLISH
from search.pool import Facts, Strategy
from search.runs.loop import Loop
from search.storage import catalogue
from search.strategies.auto import Auto
from search.strategies.novelty import NoveltyBased


@dataclasses.dataclass
class Setup:
    evaluator: Evaluator
    strategy: Strategy
    engine: Engine | None
    seeds: list[Genome]
    record: bool
    seed: int

    def __post_init__(self) -> None:
        measures = self.evaluator.measures
        described = {
            "strategy": self.strategy,
            "engine": self.engine,
            "fitness": measures.fitness,
            "behaviour": measures.behaviour,
            "solved": measures.solved,
            "episodes": self.evaluator.episodes,
            "start_from": self.seeds,
            "record": self.record,
            "seed": self.seed,
            "backend": self.evaluator.backend.name,
        }
        environment = self.evaluator.environment.description()
        self.settings: dict[str, Any] = {"environment": environment} | catalogue.describe(described)

    def check_sizes(self) -> None:
        """Refuse what cannot work before any episode is played."""
        policies = self.evaluator.policies
        check_first_population(policies.shape, 1)
        for genome in self.seeds:
            policies.check(genome.shape)
        if self.engine is not None:
            self._optimiser(self.engine)

    def check_unchanged(self) -> None:
        now = self.evaluator.environment.description()
        if difference := catalogue.difference(self.settings["environment"], now):
            name, _, _ = difference
            raise SearchError(f"the environment's {name} has changed: make a new Search for it")

    def fresh_loop(self) -> Loop:
        survey = self.evaluator.environment.survey()
        facts, seen = self.evaluator.facts(survey.noisy), survey.observations
        engine = self.engine or self._picked_engine(facts)
        return Loop(self.evaluator, self._optimiser(engine, facts=facts, observations=seen), survey)

    def blank_loop(self, engine: Engine) -> Loop:
        """One to pour a checkpoint into."""
        return Loop(self.evaluator, self._optimiser(engine), None)

    def labelled(self, champion: Genomes | None, fingerprint: Fingerprint) -> Genome:
        """With its environment and, if that may not be remade exactly, the means to tell."""
        assert champion is not None
        environment = self.settings["environment"]
        doubtful = catalogue.OWN_CODE in environment and not self.evaluator.environment.is_vector
        if doubtful and fingerprint:
            environment = environment | {FINGERPRINT: fingerprint}
        return dataclasses.replace(champion[0], environment=environment)

    def _picked_engine(self, facts: Facts) -> Engine:
        """A Gaussian climbs fitness fastest. Novelty needs a population that can spread out."""
        climbs = getattr(self.strategy, "climbs", False)
        noiseless = self.evaluator.environment.deterministic
        if climbs and not noiseless:
            return EvolutionStrategy()
        if getattr(self.strategy, "counts_visits", False) and not facts.has_behaviour:
            return SteadyState(power=0.3)  # a child should keep its parent's way to the frontier
        return SteadyState()

    def _optimiser(self, engine: Engine, **known: Any) -> Optimiser:
        """It has the very strategy whose criterion the evaluator reads."""
        inputs, outputs, _ = self.evaluator.policies.shape
        parts = self.strategy, deepcopy(engine), self.seed
        options = {"start_from": self.seeds, "record": self.record, "copy": False, **known}
        if phases := self._phases(engine):
            choices = self.evaluator.choices
            return Portfolio(inputs, outputs, *parts, phases=phases, choices=choices, **options)
        return Optimiser(inputs, outputs, *parts, **options)

    def _phases(self, engine: Engine) -> list[str]:
        """Those that take turns. There are none if the strategy and the engine work alone."""
        strategy, evaluator = self.strategy, self.evaluator
        if not isinstance(strategy, NoveltyBased) or getattr(strategy, "climbs", False):
            return []
        if engine.rule.needs_behaviour:  # a map is filled by one engine
            return []
        noiseless = evaluator.environment.deterministic
        has_species = isinstance(engine.rule, Species)
        if not isinstance(strategy, Auto):
            return [EXPLORE, POLISH] if strategy.polish and has_species and not noiseless else []
        if noiseless and evaluator.measures.fitness is None and EXPLORE in strategy.phases:
            return []
        leads_the_way = evaluator.environment.declared.get("deceptive") is False
        if leads_the_way and evaluator.measures.fitness is None and CLIMB in strategy.phases:
            return [CLIMB]
        phases = [name for name in (CLIMB, PLAN, EXPLORE) if name in strategy.phases]
        if PLAN in phases and evaluator.choices is None:
            phases.remove(PLAN)
        if not phases:
            raise SearchError("only a task with few actions, and its return as fitness, has a plan")
        return phases + [POLISH] * (strategy.polish and EXPLORE in phases)
