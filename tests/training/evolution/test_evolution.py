import numpy as np
import pytest

from retro_env.agents.guns.evolved.aim import gun_of
from retro_env.agents.guns.evolved.decoding import decode_genome
from retro_env.agents.guns.evolved.genome import SETS, Genome, Layout
from retro_env.training.evolution import breeding, run
from retro_env.training.evolution.fitness import hit_rate, hit_table
from retro_env.training.evolution.local_search import improve
from retro_env.training.evolution.shots import Shots, gather_shots
from retro_env.training.evolution.speed import genomes_per_second
from retro_env.training.wavesim.recorder import built_in_battles
from retro_env.training.wavesim.results import hit_rates, score_guns
from retro_env.training.wavesim.speed import shots_per_second

LAYOUTS = [
    Layout(kind="knn", attributes=SETS["stateful"], points=21),
    Layout(kind="tree", attributes=SETS["perceptual"], height=4),
]


@pytest.fixture(scope="module")
def battles():
    return built_in_battles(rounds=2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fitness_is_the_hit_rate_in_wavesim(battles, layout):
    shots = gather_shots(battles, layout)
    (genome,) = breeding.first_population(layout, shots, 1, np.random.default_rng(0))
    result = improve(layout, improve(layout, genome, shots).parent, shots)
    scored = hit_rates(score_guns({"it": gun_of(Genome(layout, result.genome))}, battles)).mean()
    assert result.fitness == pytest.approx(hit_rate(layout, result.genome, shots))
    assert result.fitness == pytest.approx(scored, abs=0.002)
    assert result.fitness > hit_rate(layout, genome, shots)


def test_a_border_moves_to_where_the_right_aim_changes():
    layout = Layout(kind="knn", attributes=["distance"], points=2)
    values = np.zeros((1000, 16), np.float32)
    values[:, 0] = np.linspace(0, 1, 1000)
    intervals = np.where(values[:, :1] < 0.6, [10, 20], [200, 210]).astype(np.int16)
    shots, rates = Shots(values, intervals, np.full(1000, 0.001)), []
    genome = np.uint8([255, 60, 15, 160, 205])
    for _ in range(10):
        rate, _, genome = improve(layout, genome, shots)
        rates.append(rate)
    assert rates[0] < 0.85 < 0.95 < max(rates)


def test_a_shot_goes_to_the_nearest_point():
    random, layout = np.random.default_rng(0), LAYOUTS[0]
    genome = random.integers(256, size=layout.size, dtype=np.uint8)
    values = random.random((500, 12), np.float32)
    genes = layout.decode(genome)
    gaps = (values[:, None] - genes.coordinates / 255) * genes.weights
    expected = np.bincount((gaps**2).sum(2).argmin(1), np.arange(500), layout.cells)
    shots = Shots(values, np.tile(np.int16([0, 256]), (500, 1)), np.arange(500.0))
    np.testing.assert_array_equal(hit_table(decode_genome(layout, genome), shots)[:, 0], expected)


def test_crossover_and_mutation_work_on_bits():
    random, zeros = np.random.default_rng(0), np.zeros((400, 50), np.uint8)
    offspring = breeding.crossover(zeros, ~zeros, random)
    edges = np.diff(np.unpackbits(offspring, axis=1).astype(int), prepend=0, append=0)
    assert set(abs(edges).sum(1)) == {0, 2}
    assert set(np.nonzero(edges)[1] % 8) == set(range(8))
    breeding.mutate(zeros, 3.0, random)
    assert np.unpackbits(zeros).sum() / 400 == pytest.approx(3.0, abs=0.3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_elite_survive_and_the_kept_genome_is_the_best_on_validation(battles, layout):
    training, validation = run.split_shots(battles, layout)
    start = run.Checkpoint(config=run.EvolutionConfig(layout=layout, generations=25))
    *_, last = run.generations(start, training, validation)
    fitness, held_out = np.transpose(last.history)
    assert last.fitness[0] == fitness.max() > fitness[0] + 0.01
    assert hit_rate(*last.best(), validation) == held_out.max()
    with pytest.raises(ValueError, match="not those that the run began with"):
        next(run.generations(last, validation, training))


def test_the_speeds_can_be_measured():
    assert shots_per_second(seconds=0) > genomes_per_second(seconds=0) > 0
