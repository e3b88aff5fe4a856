"""A run of the genetic algorithm, and the folder that it can be resumed from."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from retro_env.agents.guns.evolved.genome import Genome, Layout
from retro_env.agents.guns.files import read_json
from retro_env.agents.guns.loading import GENOME
from retro_env.jit.records import Array
from retro_env.training.evolution.breeding import ELITE, children, founders
from retro_env.training.evolution.fitness import hit_rate
from retro_env.training.evolution.lifetime import live
from retro_env.training.evolution.shots import Shots, gather_shots
from retro_env.training.files import atomic, write_json
from retro_env.training.wavesim.folders import SURFER, Battle, hold_out
from retro_env.training.wavesim.results import on_all_cores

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

    version: Literal[1] = 1
    recipe: EvolutionConfig
    data: str = ""  # a digest of the shots
    genomes: Annotated[list[str], Field(max_length=MAX_POPULATION)] = []  # heirs, best first
    fitness: list[FiniteFloat] = []
    champion: str = ""  # of each generation's fittest child, the best on the validation bots
    history: list[tuple[FiniteFloat, FiniteFloat]] = []  # their hit rates: training, validation

    def population(self) -> Array:
        count = self.recipe.population if self.history else 0
        if not len(self.genomes) == len(self.fitness) == count:
            raise ValueError(f"it should hold {count} genomes, each with its fitness")
        return np.array([self.recipe.layout.from_hex(text) for text in self.genomes])

    def best(self) -> Genome:
        return Genome(self.recipe.layout, self.recipe.layout.from_hex(self.champion))


def read_checkpoint(folder: Path) -> Checkpoint:
    def checked(content: dict[str, object]) -> Checkpoint:
        checkpoint = Checkpoint.model_validate(content)
        if len(checkpoint.population()):
            checkpoint.best()
        return checkpoint

    return read_json(folder / CHECKPOINT, "checkpoint", checked, MAX_CHECKPOINT_BYTES)


def save(checkpoint: Checkpoint, folder: Path) -> None:
    write_json(folder / CHECKPOINT, checkpoint.model_dump(exclude_none=True))
    if checkpoint.history:
        write_json(folder / GENOME, checkpoint.best().content())


def split_shots(battles: Sequence[Battle], layout: Layout) -> tuple[Shots, Shots]:
    """Training and validation shots. Surfers were dodging another gun, so they stay out."""
    training, validation = hold_out([each for each in battles if each.kind != SURFER] or battles)
    return gather_shots(training, layout), gather_shots(validation, layout)


def generations(start: Checkpoint, training: Shots, validation: Shots) -> Iterator[Checkpoint]:
    """The state after each generation that is left."""
    recipe, layout, state = start.recipe, start.recipe.layout, start
    data = hashlib.sha256(b"".join(part.tobytes() for part in (*training, *validation))).hexdigest()
    if start.history and data != start.data:
        raise ValueError("These recordings are not those that the run began with.")
    heirs, fitness = start.population(), np.array(start.fitness)
    record = max((held_out for _, held_out in start.history), default=-1.0)
    for number in range(len(start.history), recipe.generations):
        random = np.random.default_rng([recipe.seed, number])
        if number:
            young = children(heirs, random)
        else:
            young = founders(layout, training, recipe.population, random)
        lives = list(on_all_cores(lambda genome: live(layout, genome, training), young))
        heirs = np.array([*heirs[:ELITE], *(life.heir for life in lives)])
        fitness = np.array([*fitness[:ELITE], *(life.fitness for life in lives)])
        order = np.argsort(-fitness, kind="stable")
        heirs, fitness = heirs[order], fitness[order]
        best = max(lives, key=lambda life: life.fitness)
        held_out = hit_rate(layout, best.genome, validation)
        changes = {
            "data": data,
            "genomes": [heir.tobytes().hex() for heir in heirs],
            "fitness": fitness.tolist(),
            "champion": best.genome.tobytes().hex() if held_out > record else state.champion,
            "history": [*state.history, (best.fitness, held_out)],
        }
        state, record = state.model_copy(update=changes), max(record, held_out)
        yield state


def evolve(
    start: Checkpoint, training: Shots, validation: Shots, folder: Path
) -> Iterator[Checkpoint]:
    """`generations`, saved as they go, with a plot at the end."""
    state, saved = start, -np.inf
    for state in generations(start, training, validation):
        if time.monotonic() > saved + SAVE_SECONDS:
            save(state, folder)
            saved = time.monotonic()
        yield state
    save(state, folder)
    plot(state, folder / PLOT)


def plot(checkpoint: Checkpoint, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(100 * np.array(checkpoint.history), label=["training bots", "validation bots"])
    axes.set(xlabel="generation", ylabel="hit rate of the fittest child (%)")
    axes.legend()
    with atomic(path) as partial:
        figure.savefig(partial)
