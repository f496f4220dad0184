"""neat-python's configuration: our defaults, the user's own, and the checks on both."""

import configparser
import difflib
import math
import os
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import neat
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet
from neat.genome import DefaultGenomeConfig

from search.errors import SearchError, check_choice
from search.files import read_text
from search.genomes.genes import Shape, check_size

DEFAULTS = Path(__file__).with_name("neat_defaults.ini")
CLASSES = (
    neat.DefaultGenome,
    neat.DefaultReproduction,
    neat.DefaultSpeciesSet,
    neat.DefaultStagnation,
)
OPTIONAL_SECTIONS = ("DefaultReproduction", "DefaultStagnation")
DEFAULT_POPULATION = 150
# What neat-python takes each for, with a warning for every genome that it makes.
OLD_CONNECTIONS = {
    "full": "full_nodirect",
    "partial": "partial_nodirect",
    "fs_neat": "fs_neat_nohidden",
}
BUILT_IN = {
    "activation": ActivationFunctionSet().functions,
    "aggregation": AggregationFunctionSet().functions,
}
MAY_BE_INFINITE = ("_min_value", "_max_value", "compatibility_threshold")
DISTRIBUTIONS = ("gauss", "normal", "uniform")
MAX_POPULATION_GENES = 20_000_000  # each is a Python object: about 5 GB a generation


def config_text(config: str | os.PathLike[str] | neat.Config) -> str:
    """A path, a `neat.Config` or the text itself, as text."""
    if isinstance(config, neat.Config):
        return _saved(config)
    if isinstance(config, str) and "\n" in config:
        return config
    if isinstance(config, str | os.PathLike):
        return read_text(config) + "\n"
    raise SearchError(f"config must be a path or a neat.Config, not {config!r}")


def build_config(text: str | None, shape: Shape, population: int | None = None) -> neat.Config:
    """A `neat.Config` for networks of this shape. Without `text`, it is our default."""
    parser = configparser.ConfigParser(inline_comment_prefixes="#;", interpolation=None)
    try:
        parser.read_string(text or read_text(DEFAULTS), "config")
        if text is None:
            parser["DefaultGenome"]["feed_forward"] = str(shape.feed_forward)
        _complete_sections(parser, population)
        _complete_genome(parser["DefaultGenome"], shape)
        config = _load(parser)
        known = [parameter.name for parameter in config.genome_config._params]
        _refuse_typos(parser["DefaultGenome"], known)
        check_functions(config)
        check_values(config)
    except Exception as error:  # neat-python raises bare Exceptions
        cause = " ".join(str(error).split())
        raise SearchError(f"the neat-python config cannot be used: {cause}") from None
    return config


def _saved(config: neat.Config) -> str:
    """Text holds no code, so a config that has some of the user's is refused."""
    used = (
        config.genome_type,
        config.reproduction_type,
        config.species_set_type,
        config.stagnation_type,
        config.genome_config.node_gene_type,
        config.genome_config.connection_gene_type,
    )
    for kind in used:
        if kind not in (*CLASSES, neat.genes.DefaultNodeGene, neat.genes.DefaultConnectionGene):
            raise SearchError(
                f"Generational cannot use the config's {kind.__name__}: "
                "for classes of your own, run a neat.Population with search.attach"
            )
    check_functions(config)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        config.save(path)
        return read_text(path)


def _complete_sections(parser: configparser.ConfigParser, population: int | None) -> None:
    _refuse_typos(parser.sections(), ["NEAT", *(kind.__name__ for kind in CLASSES)])
    for section in ("NEAT", "DefaultGenome"):
        if section not in parser:
            raise configparser.NoSectionError(section)
    for section in OPTIONAL_SECTIONS:
        if section not in parser:
            _warn(f"has no [{section}], so neat-python's defaults apply")
            parser.add_section(section)
    if population is None:
        size = parser["NEAT"].get("pop_size", "0")
        if not size.isdecimal():
            raise SearchError(f"pop_size must be a whole number, not {size!r}")
        population = int(size)
    if not population:
        _warn(f"gives no pop_size, so it is {DEFAULT_POPULATION}")
    # The search decides when to stop and what the seed is. Any other key is the user's program's.
    parser["NEAT"] = {
        "pop_size": str(population or DEFAULT_POPULATION),
        "fitness_criterion": "max",
        "fitness_threshold": "inf",
        "no_fitness_termination": "True",
        "reset_on_extinction": "False",
    }


def _complete_genome(genome: configparser.SectionProxy, shape: Shape) -> None:
    genome.update(num_inputs=str(shape.inputs), num_outputs=str(shape.outputs))
    genome.setdefault("single_structural_mutation", "False")  # omitted, it would be on
    if "initial_connection" in genome:
        name, *share = genome["initial_connection"].split() or [""]
        name = OLD_CONNECTIONS.get(name, name)
        check_choice("initial_connection", name, DefaultGenomeConfig.allowed_connectivity)
        if len(share) != name.startswith("partial"):
            raise SearchError("initial_connection takes a share, such as 0.5, if it is partial")
        genome["initial_connection"] = " ".join([name, *share])
    for key in ("activation_options", "aggregation_options"):
        if key in genome:
            genome[key] = " ".join(genome[key].replace(",", " ").split())


def _load(parser: configparser.ConfigParser) -> neat.Config:
    # neat-python once allowed a default that is not among the options, and many configs have one.
    genome = parser["DefaultGenome"]
    keys = [f"{kind}_default" for kind in BUILT_IN]
    defaults = {key: genome[key] for key in keys if key in genome}
    genome.update(dict.fromkeys(defaults, "random"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        with path.open("w") as file:
            parser.write(file)
        config = neat.Config(*CLASSES, path)
    vars(config.genome_config).update(defaults)
    return config


def _refuse_typos(given: Iterable[str], known: Iterable[str]) -> None:
    """An unknown name would be passed over, and the default taken for the one meant."""
    missing = {name.lower(): name for name in set(known) - set(given)}
    for name in sorted(set(given) - set(known)):
        for meant in difflib.get_close_matches(name.lower(), missing, n=1, cutoff=0.9):
            raise SearchError(f"it has {name!r}: is it {missing[meant]!r}?")


def _warn(what: str) -> None:
    warnings.warn(f"the neat-python config {what}", stacklevel=2)


def check_functions(config: neat.Config) -> None:
    """Every function that a node can come to have must be built in."""
    settings = vars(config.genome_config)
    for kind in BUILT_IN:
        default = settings[f"{kind}_default"]
        drawn = default.lower() in ("random", "none")
        if not drawn:
            check_built_in(config, kind, [default])
        if drawn or settings[f"{kind}_mutate_rate"] > 0:
            check_built_in(config, kind, settings[f"{kind}_options"])


def check_built_in(config: neat.Config, kind: str, names: Iterable[str]) -> None:
    """`kind` is "activation" or "aggregation". A user may have registered any name anew."""
    registered = vars(config.genome_config)[f"{kind}_defs"].functions
    for name in names:
        if name not in BUILT_IN[kind] or registered[name] is not BUILT_IN[kind][name]:
            raise not_built_in(name)


def not_built_in(name: str) -> SearchError:
    return SearchError(
        f"the function {name!r} is not one of neat-python's built-in ones; to use your own, run a "
        "neat.Population under search.attach, with a strategy other than Noveleat"
    )


def check_values(config: neat.Config) -> None:
    """Refuse values that neat-python accepts, and would fail on later."""
    sections = config.genome_config, config.species_set_config, config.reproduction_config
    for section in sections:
        for key, value in vars(section).items():
            if isinstance(value, float) and not math.isfinite(value):
                if math.isnan(value) or not key.endswith(MAY_BE_INFINITE):
                    raise SearchError(f"{key} must be a finite number, not {value}")
            elif key.endswith("_init_type") and not any(d in value.lower() for d in DISTRIBUTIONS):
                raise SearchError(f"{key} must be gaussian or uniform, not {value!r}")
    function = config.stagnation_config.species_fitness_func
    check_choice("species_fitness_func", function, neat.math_util.stat_functions)


def check_first_population(config: neat.Config) -> None:
    """Refuse one that is too large, before any of it is built."""
    settings = config.genome_config
    inputs, outputs, hidden = settings.num_inputs, settings.num_outputs, settings.num_hidden
    genes = outputs + hidden
    if settings.initial_connection.startswith(("full", "partial")):  # partial lists them all too
        genes += hidden * (inputs + outputs)
        if not hidden or settings.initial_connection.endswith("_direct"):
            genes += inputs * outputs
    check_size(genes)
    if genes * config.pop_size > MAX_POPULATION_GENES:
        raise SearchError(
            f"a neat-python population may have {MAX_POPULATION_GENES:,} genes in all, and this "
            f"one needs {genes * config.pop_size:,}: make it smaller, or use another engine"
        )
