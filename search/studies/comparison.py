"""`compare` sets a study up from the user's arguments, and `resume_study` from its directory."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from search.engines.engine import Engine
from search.environments.environment import Environment, Source
from search.environments.recipe import stored_spec
from search.errors import SearchError
from search.files import PathLike
from search.runs.budget import Budget
from search.runs.directory import RunDirectory
from search.storage.catalogue import as_begun, build, describe, own_code
from search.studies.arms import OPTIONS, Arm, SeedSearch, Sides, Sweep, label_arms, sweep_arms
from search.studies.conduct import conduct, seeds_from
from search.studies.directory import STUDY, Design, Shared, Table, read_design, run_path
from search.studies.jobs import Job
from search.studies.study import Study

DEFAULT_EVALUATIONS = 500_000


def compare(
    env: Source,
    strategies: Sides,
    *,
    runs: int,
    evaluations: int | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    out: PathLike | None = None,
    engine: Engine | None = None,
    sweep: Sweep | None = None,
    seed: int = 0,
    seed_search: SeedSearch | None = None,
    stop_when_solved: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Study:
    """Run each strategy on many seeds, and test the differences.

    Args:
        env: an environment, its id, or a function that makes it.
        strategies: strategies, their names or `Arm`s; in a dict, under labels of your own.
        runs: how many seeds.
        evaluations, steps, seconds: each run's budget, as for `Search.run`. With none of them, it
            is 500,000 evaluations.
        out: a study directory. Called again, the study continues there, and takes further runs
            or arms. Any other difference is refused.
        engine: for every strategy that does not bring its own. Without it, all the arms of a
            strategy get the engine that `Search` would pick for the first.
        sweep: a list of values for each of some settings, such as `{"strategy.k": [5, 10]}`,
            `"engine.population"`, `"env.contact"` or `"episodes"`. Each strategy is run at every
            combination of those that it has.
        seed: the first seed.
        seed_search: evolves the genome from which all the strategies of a run start.
        stop_when_solved: whether a run ends at its first confirmed solver.
        workers: local processes; by default one for each core.
        scheduler: the address of a Dask scheduler, to use in their place.
        progress: whether to show a bar.
        options: further arguments of `Search`, such as `behaviour` or `episodes`.
    """
    if out == "":
        raise SearchError("out is empty: name a directory for the study")
    if (evaluations, steps, seconds) == (None, None, None):
        evaluations = DEFAULT_EVALUATIONS
    budget = Budget.of(evaluations, steps, seconds, stop_when_solved)
    seeds = seeds_from(seed, runs)
    arms = label_arms(strategies, engine, options)
    if sweep:
        arms = sweep_arms(arms, sweep, env)
    begun = read_design(Path(out)) if out is not None and Path(out, STUDY).exists() else None
    if begun:
        arms, seed_search = _as_begun(begun, arms, seed_search)
    models = [
        Job.of(name, env if arm.env is None else arm.env, arm, budget, seed_search)
        for name, arm in arms.items()
    ]
    models = _on_one_engine(models, begun.arms if begun else {})
    design = _design(env, models, seeds)
    if out is not None:
        return conduct(Path(out), design, models, workers, scheduler, progress)
    with tempfile.TemporaryDirectory() as scratch:
        return conduct(Path(scratch), design, models, workers, scheduler, progress).in_memory()


def resume_study(
    out: PathLike,
    runs: int | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Study:
    """Finish the study in a directory, with the settings under which it began.

    Args:
        out: its directory.
        runs: to have more seeds than it has, how many in all.
        workers, scheduler, progress: as for `compare`.
    """
    path = Path(out)
    design = read_design(path)
    if runs is not None:
        design.seeds = sorted({*design.seeds, *seeds_from(min(design.seeds), runs)})
    seed_search = None
    if settings := design.shared.seed_search:
        seed_search = SeedSearch(*_stored_arm(path, settings, []), settings["evaluations"])
    models = []
    for name in design.arms:
        runs_of_arm = [RunDirectory(run_path(path, design, name, seed)) for seed in design.seeds]
        env, arm = _stored_arm(path, design.search_settings(name, 0), runs_of_arm)
        models.append(Job.of(name, env, arm, design.shared.budget, seed_search))
    return conduct(path, design, models, workers, scheduler, progress)


def _as_begun(
    design: Design, arms: dict[str, Arm], seed_search: SeedSearch | None
) -> tuple[dict[str, Arm], SeedSearch | None]:
    """Further runs of an arm have the settings of its earlier ones."""

    def kept(arm: Arm, stored: Table | None) -> Arm:
        parts = {key: as_begun(stored or {}, key, vars(arm)[key]) for key in ("strategy", "engine")}
        return dataclasses.replace(arm, **parts)

    if seed_search:
        arm = kept(seed_search.arm, design.shared.seed_search)
        seed_search = dataclasses.replace(seed_search, arm=arm)
    return {name: kept(arm, design.arms.get(name)) for name, arm in arms.items()}, seed_search


def _on_one_engine(models: list[Job], begun: Mapping[str, Table]) -> list[Job]:
    """The engine that is picked depends on the environment, which a sweep may vary."""

    def picked(model: Job) -> type[Any]:
        with contextlib.closing(model.search()) as search:
            return type(search.engine)

    firsts: dict[type, Job] = {}
    pinned = []
    for model in models:
        if model.arm.engine is None and getattr(model.arm.strategy, "climbs", False):
            first = firsts.setdefault(type(model.arm.strategy), model)
            ran_unpinned = model.name in begun and begun[model.name]["engine"] is None
            may_differ = model.env is not first.env and not ran_unpinned
            if may_differ and (kind := picked(first)) is not picked(model):
                arm = dataclasses.replace(model.arm, engine=kind())
                model = dataclasses.replace(model, arm=arm)
        pinned.append(model)
    return pinned


def _design(env: Source, models: list[Job], seeds: list[int]) -> Design:
    """Setting each search up also finds bad arguments at once."""
    with contextlib.closing(Environment(env)) as environment:
        description = describe(environment.description())
    seed_search = None
    if seeding := models[0].seeding():
        seed_search = seeding.settings() | {"evaluations": seeding.budget.evaluations}
    shared = Shared(environment=description, seed_search=seed_search, **asdict(models[0].budget))
    arms = {model.name: model.settings() for model in models}
    for settings in arms.values():
        if settings["environment"] == description:
            del settings["environment"]
    places = {job.name: job.arm.place for job in models if job.arm.place and job.arm.place.values}
    return Design(shared, arms, seeds, places)


def _stored_arm(path: Path, settings: Table, runs: list[RunDirectory]) -> tuple[Source, Arm]:
    """Its seed genomes, if it has any, are kept only in its runs."""
    if names := own_code(settings):
        raise SearchError(
            f"{path} used your own code ({', '.join(names)}), which is not stored: "
            "run the program that began it again"
        )
    options = {key: settings[key] for key in OPTIONS}
    if settings["start_from"]:
        begun = next((run for run in runs if run.has_run), None)
        if begun is None:
            raise SearchError(f"{path} lacks its seed genomes: repeat the command that began it")
        options["start_from"] = begun.search_arguments()["start_from"]
    engine = build("engine", settings["engine"]) if settings["engine"] else None
    arm = Arm(build("strategy", settings["strategy"]), engine, options)
    return stored_spec(settings["environment"]), arm
