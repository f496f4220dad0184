import numpy as np
import pytest
from helpers import SMALL_ENGINES, Walk, evolved
from hypothesis import given
from hypothesis import strategies as st

from search import (
    MCNS,
    Fitness,
    MapElites,
    Pool,
    Search,
    SearchError,
    SteadyState,
    Verdict,
)
from search.compiled.draws import address_of
from search.engines.survival.selection import choose_couples, cull
from search.engines.survival.speciation import NO_NOTES, speciate
from search.genomes.batch import Genomes
from search.genomes.genes import BIAS, Shape


@pytest.mark.parametrize(
    "engine",
    [SteadyState(population=40, batch=8), MapElites(population=40, batch=8, scale_inputs=False)],
)
def test_no_failure_has_a_child_while_anyone_is_viable(engine):
    search = Search(Walk(), MCNS(lambda e: e.observation[0] > 3.99), engine=engine, seed=0)
    choose, seen = search.engine.rule.parents, []

    def spy(pool, count):
        couples = choose(pool, count)
        seen.append(pool.viable.mean())
        assert pool.viable[couples].all() or not pool.viable.any()
        return couples

    search.engine.rule.parents = spy
    search.run(600)
    assert max(seen) == 1
    assert isinstance(engine, MapElites) or any(0 < share < 1 for share in seen)


@pytest.mark.parametrize("name", ["steady-state", "neat-python"])
def test_the_search_goes_on_at_full_size_while_nobody_is_viable(name):
    search = Search(Walk(), MCNS(lambda e: False), engine=SMALL_ENGINES[name], seed=0)
    snapshots = list(search.steps(720))
    assert {len(snapshot.pool) for snapshot in snapshots} == {24}
    assert snapshots[-1].pool.born.min() > 600


def species_by_definition(genomes, threshold):
    leaders, expected = [], []
    for genome in genomes:
        genes = {(s, t): value for s, t, value, _ in genome.genes.tolist()}
        distances = [
            len(genes.keys() ^ other.keys())
            + 3 * np.mean([abs(genes[k] - other[k]) for k in genes.keys() & other.keys()])
            for other in leaders
        ]
        expected.append(next((n for n, d in enumerate(distances) if d < threshold), len(leaders)))
        leaders += [genes] * (expected[-1] == len(leaders))
    return expected, len(leaders)


@given(st.integers(0, 999), st.lists(st.floats(0.3, 25), min_size=3, max_size=3))
def test_species_agree_with_the_definition_as_members_come_and_go(seed, thresholds):
    rng, notes = np.random.default_rng(seed), NO_NOTES
    first = rng.integers(200)
    for threshold in thresholds:
        born = first + np.flatnonzero(rng.random(60) < 0.7)
        born = born[born < len(evolved("HardMaze-v0"))]
        genomes = evolved("HardMaze-v0")[born]
        species, count, notes = speciate(genomes.genes, genomes.spans, born, threshold, notes)
        assert (species.tolist(), count) == species_by_definition(genomes, threshold)


def test_species_are_found_afresh_when_the_same_identities_have_other_weights():
    engine = SteadyState(population=2)
    engine.start(Shape(1, 1), np.random.default_rng(0))
    for weight, species in ((0.0, 1), (3.0, 2)):  # 9 apart, where the threshold is 4
        genomes = Genomes.sorting([[(-1, 0, 0.0, True)], [(-1, 0, weight, True)]], Shape(1, 1))
        engine.tell(Pool.of([0, 0], [0, 0], genomes=genomes), Verdict(np.ones(2), np.ones(2, bool)))
        assert engine.report() == {"species": species}


def test_removal_and_parents_by_hand():
    score = np.array([6.0, 9, 12, 3, 50, 3.5])
    viable, species = np.array([1, 1, 1, 1, 0, 1], bool), np.array([0, 0, 0, 1, 1, 2])
    # First the failure; then 6/3, which is below 3/1; then 3/1, which is below 9/2.
    survivors, scores, (kinds, ranked, limits, wheel) = cull(score, viable, species, 3, 3)
    assert (survivors.tolist(), kinds.tolist()) == ([1, 2, 5], [0, 0, 2])
    assert wheel.tolist() == [10.5, 10.5 + 3.5]
    rng = np.random.default_rng(0)
    couples = choose_couples(ranked, limits, wheel, scores, 0.3, 4000, address_of(rng))
    assert np.bincount(couples[:, 0]) / 4000 == pytest.approx([0, 0.75, 0.25], abs=0.03)


@given(st.integers(0, 999), st.sampled_from(["direct", "hidden"]))
def test_breeding_keeps_genomes_well_formed(seed, start):
    engine = SteadyState(population=12, add_node=0.3, add_link=0.6, start_genome=start)
    engine.start(Shape(2, 2), np.random.default_rng(seed))
    genomes = engine.ask(None).genomes
    for _ in range(25):
        couples = engine.proposer.rng.integers(12, size=(12, 2))
        genomes = engine.proposer.breed(genomes, couples).genomes
    for genome in genomes:
        pairs = [(target, source) for source, target, _, _ in genome.genes.tolist()]
        assert pairs == sorted(set(pairs))
        assert {s for _, s in pairs} <= {BIAS, -2, -1, *(t for t, _ in pairs)}
        assert abs(genome.genes["value"]).max() <= engine.weight_limit


def test_the_same_split_gets_the_same_node():
    engine = SteadyState(population=9, add_node=1)
    engine.start(Shape(1, 1), np.random.default_rng(0))
    parent = Genomes.sorting([[(-1, 0, 0.7, True)]], Shape(1, 1))
    children = list(engine.proposer.breed(parent, np.zeros((9, 2), int)).genomes)
    assert all(child == children[0] for child in children)
    assert children[0].genes.tolist() == [
        (-1, 0, 0.7, False),
        (2, 0, 0.7, True),
        (-1, 2, 1.0, True),
    ]


@pytest.mark.parametrize(
    ("start", "links"),
    [
        ("direct", [(BIAS, 0), (-4, 0), (-1, 0)]),
        ("hidden", [(1, 0), (BIAS, 1), (-4, 1), (-1, 1)]),
    ],
)
def test_only_the_start_inputs_are_joined_at_first(start, links):
    engine = SteadyState(start_genome=start, start_inputs=(3, 0, 3))
    engine.start(Shape(5, 1), np.random.default_rng(0))
    assert all(
        genome.genes[["source", "target"]].tolist() == links for genome in engine.ask(None).genomes
    )


@pytest.mark.parametrize("inputs", [6, "01", [2], [-1], [0.5], [True], range(10**12)])
def test_bad_start_inputs(inputs):
    with pytest.raises(SearchError, match="start_inputs"):
        Search(Walk(), Fitness(), engine=SteadyState(start_inputs=inputs))


@pytest.mark.parametrize("engine", SMALL_ENGINES.values(), ids=SMALL_ENGINES)
def test_seeding(engine):
    (seed := max(evolved("HardMaze-v0"), key=lambda genome: len(genome.genes))).save("seed.json")
    search = Search("HardMaze-v0", Fitness(), engine=engine, start_from="seed.json", seed=0)
    assert search.run(1).champion == seed
    inherited = {node["id"] for node in seed.nodes}
    assert len(inherited) > 2
    assert all(inherited <= {n["id"] for n in g.nodes} for g in search.run(300).pool.genomes)
