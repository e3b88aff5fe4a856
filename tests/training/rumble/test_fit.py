import numpy as np

from retro_env.agents.rumble.population import MIX
from retro_env.agents.rumble.traits import RAM
from retro_env.training.rumble import fit, probes
from retro_env.training.rumble.prior import PRIOR


def rammers(mix):
    shares = [kind["movement"][RAM] / sum(kind["movement"]) for kind in mix.values()]
    return np.average(shares, weights=[kind["weight"] for kind in mix.values()])


def test_the_fit_sees_from_results_alone_that_many_robots_ram(monkeypatch):
    monkeypatch.setattr(probes, "ROUNDS", 2)
    monkeypatch.setattr(probes, "PROBES", {name: name for name in ("retrogirl", "simplebot")})
    truth = PRIOR | {"rammer": PRIOR["rammer"] | {"weight": 50}}
    robots = probes.measure_members(truth, range(1000, 1100))
    fitted = fit.fit(PRIOR, robots, members=200, generations=2)
    assert 3 * rammers(PRIOR) < rammers(fitted) < rammers(truth)  # the prior holds it back


def test_the_shipped_mix_scores_as_the_measured_robots_do():
    robots, members = probes.read_robots(), probes.measure_members(MIX, range(5000, 5080))
    shares = [figures[..., 0] for figures in (robots, members)]
    error = np.sqrt(sum(share.var(0) / len(share) for share in shares))
    assert (abs(shares[0].mean(0) - shares[1].mean(0)) < 3 * error).all()
