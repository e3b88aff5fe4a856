"""A run of the genetic algorithm, and the folder that it can be resumed from."""

import functools
import hashlib
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from retro_env.agents.guns.evolved.genome import Genome, Layout
from retro_env.agents.guns.files import read_json
from retro_env.control.resolver import GENOME_FILE
from retro_env.jit.records import Array
from retro_env.training.evaluation.executor import Executor
from retro_env.training.evolution.breeding import ELITE, children, first_population
from retro_env.training.evolution.fitness import hit_rate
from retro_env.training.evolution.local_search import improve
from retro_env.training.evolution.shots import Shots, gather_shots
from retro_env.training.files import atomic, write_json
from retro_env.training.wavesim.folders import Battle, hold_out, without_surfers

CHECKPOINT, PLOT = "checkpoint.json", "fitness.png"
MAX_POPULATION, MAX_GENERATIONS = 512, 100_000
MAX_CHECKPOINT_BYTES = 64 << 20
SAVE_SECONDS = 2.0


class EvolutionConfig(BaseModel):
    layout: Layout
    folder: str | None = None  # of recordings; None for the built-in bots
    population: Annotated[int, Field(gt=ELITE, le=MAX_POPULATION)] = 16
    generations: Annotated[int, Field(ge=1, le=MAX_GENERATIONS)] = 150
    seed: Annotated[int, Field(ge=0)] = 0


class Checkpoint(BaseModel):
    """Each generation has a random stream of its own, so none is stored."""

    model_config = ConfigDict(populate_by_name=True)
    version: Literal[1] = 1
    config: EvolutionConfig = Field(validation_alias="recipe", serialization_alias="recipe")
    data: str = ""  # a digest of the shots
    genomes: Annotated[list[str], Field(max_length=MAX_POPULATION)] = []  # best first
    fitness: list[FiniteFloat] = []
    # Of each generation's fittest child, the one that did best on the validation bots.
    best_genome: str = Field(
        default="", validation_alias="champion", serialization_alias="champion"
    )
    history: list[tuple[FiniteFloat, FiniteFloat]] = []  # their hit rates: training, validation

    def population(self) -> Array:
        count = self.config.population if self.history else 0
        if not len(self.genomes) == len(self.fitness) == count:
            raise ValueError(f"it should hold {count} genomes, each with its fitness")
        return np.array([self.config.layout.from_hex(text) for text in self.genomes])

    def best(self) -> Genome:
        return Genome(self.config.layout, self.config.layout.from_hex(self.best_genome))


def read_checkpoint(folder: Path) -> Checkpoint:
    def checked(content: dict[str, object]) -> Checkpoint:
        checkpoint = Checkpoint.model_validate(content)
        if len(checkpoint.population()):
            checkpoint.best()
        return checkpoint

    return read_json(folder / CHECKPOINT, "checkpoint", checked, MAX_CHECKPOINT_BYTES)


def save(checkpoint: Checkpoint, folder: Path) -> None:
    write_json(folder / CHECKPOINT, checkpoint.model_dump(exclude_none=True, by_alias=True))
    if checkpoint.history:
        write_json(folder / GENOME_FILE, checkpoint.best().content())


def split_shots(battles: Sequence[Battle], layout: Layout) -> tuple[Shots, Shots]:
    """Training and validation shots."""
    training, validation = hold_out(without_surfers(battles))
    return gather_shots(training, layout), gather_shots(validation, layout)


def check_shots(checkpoint: Checkpoint, training: Shots, validation: Shots) -> str:
    """Returns their digest. Fitness on other shots could not be compared with the stored ones."""
    data = hashlib.sha256(b"".join(part.tobytes() for part in (*training, *validation))).hexdigest()
    if checkpoint.history and data != checkpoint.data:
        raise ValueError(
            "These recordings, or their kinds, are not those that the run began with. Give the "
            "folder as it was, or begin a new run."
        )
    return data


def generations(start: Checkpoint, training: Shots, validation: Shots) -> Iterator[Checkpoint]:
    """The state after each generation that is left."""
    config, layout, state = start.config, start.config.layout, start
    data = check_shots(start, training, validation)
    parents, fitness = start.population(), np.array(start.fitness)
    best_so_far = max((held_out for _, held_out in start.history), default=-1.0)
    for number in range(len(start.history), config.generations):
        random = np.random.default_rng([config.seed, number])
        if number:
            offspring = children(parents, random)
        else:
            offspring = first_population(layout, training, config.population, random)
        search = functools.partial(improve, layout, shots=training)
        results = list(Executor().map(search, list(offspring), compiled=True))
        parents = np.array([*parents[:ELITE], *(result.parent for result in results)])
        fitness = np.array([*fitness[:ELITE], *(result.fitness for result in results)])
        order = np.argsort(-fitness, kind="stable")
        parents, fitness = parents[order], fitness[order]
        best = max(results, key=lambda result: result.fitness)
        held_out = hit_rate(layout, best.genome, validation)
        changes = {
            "data": data,
            "genomes": [parent.tobytes().hex() for parent in parents],
            "fitness": fitness.tolist(),
            "best_genome": best.genome.tobytes().hex()
            if held_out > best_so_far
            else state.best_genome,
            "history": [*state.history, (best.fitness, held_out)],
        }
        state, best_so_far = state.model_copy(update=changes), max(best_so_far, held_out)
        yield state


def evolve(
    start: Checkpoint, training: Shots, validation: Shots, folder: Path
) -> Generator[Checkpoint, None, None]:
    """`generations`, saved as they go, and with a plot however they end."""
    check_shots(start, training, validation)
    state, saved = start, -np.inf
    save(state, folder)  # so that even a run that is stopped at once resumes with its settings
    try:
        for state in generations(start, training, validation):
            if time.monotonic() > saved + SAVE_SECONDS:
                save(state, folder)
                saved = time.monotonic()
            yield state
    finally:
        save(state, folder)
        if state.history:
            plot(state, folder / PLOT)


def plot(checkpoint: Checkpoint, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    rates, labels = 100 * np.array(checkpoint.history), ["training bots", "validation bots"]
    axes.plot(np.arange(1, len(rates) + 1), rates, ".-", markersize=3, label=labels)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_title(f"Evolution of a {checkpoint.config.layout.kind} gun")
    axes.set(xlabel="generation", ylabel="hit rate of the fittest child (%)")
    axes.legend()
    with atomic(path) as partial:
        figure.savefig(partial)
