"""A learning curve: figures of the training episodes, by step."""

from pathlib import Path

from retro_env.jit.records import Array
from retro_env.training.files import atomic

Curve = dict[str, list[float]]
# Each panel's title, the label of its y axis, and its lines.
PANELS = (
    ("Results", "share of rounds or points", ("win_rate", "score_share")),
    ("Accuracy", "share of shots that hit", ("hit_rate", "enemy_hit_rate")),
    ("Return", "mean reward of an episode", ("reward",)),
)
DIGITS = 4


def add_point(curve: Curve, steps: int, results: Array) -> dict[str, float]:
    """Sum up the episodes in `results`, and return their figures."""

    def ratio(count: str, *totals: str) -> float:
        return float(results[count].sum() / (sum(results[name].sum() for name in totals) or 1))

    point = {
        "win_rate": float((results["outcome"] > 0).mean()),
        "score_share": ratio("score", "score", "enemy_score"),
        "hit_rate": ratio("hits", "shots"),
        "enemy_hit_rate": ratio("enemy_hits", "enemy_shots"),
        "reward": float(results["episode_return"].mean()),
    }
    for name, value in {"steps": steps, **point}.items():
        curve.setdefault(name, []).append(round(value, DIGITS))
    return point


def plot_curve(curve: Curve, path: str | Path, title: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, (heading, unit, names) in zip(figure.subplots(1, len(PANELS)), PANELS, strict=True):
        for name in names:
            label = name.replace("_", " ")
            axes.plot(curve.get("steps", []), curve.get(name, []), ".-", markersize=3, label=label)
        axes.set(title=heading, xlabel="env steps", ylabel=unit)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if "reward" not in names:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend()
    with atomic(path) as partial:
        figure.savefig(partial, dpi=100)
