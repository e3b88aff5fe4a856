"""The learning curves of one or more protocols."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from retro_env.training.files import atomic
from retro_env.training.protocol.results import ProtocolResult


def plot_curves(results: Sequence[ProtocolResult], path: str | Path) -> None:
    """A panel for each metric. A line is the IQM, its band the interval, and a dot one seed."""
    metrics = list(dict.fromkeys(result.metric for result in results))
    figure = Figure(figsize=(1.5 + 4.5 * len(metrics), 4.2), layout="constrained")
    figure.suptitle("Evaluation on retro-v1: IQM over seeds, with 95% intervals")
    for metric, axes in zip(
        metrics, figure.subplots(1, len(metrics), squeeze=False)[0], strict=True
    ):
        shown, lines = [result for result in results if result.metric == metric], []
        for result in shown:
            ticks = [point.ticks for point in result.points]
            lines += axes.plot(ticks, [point.iqm for point in result.points], "o-")
            colour, intervals = lines[-1].get_color(), [point.iqm_ci for point in result.points]
            lows, highs = zip(*intervals, strict=True)
            axes.fill_between(ticks, lows, highs, color=colour, alpha=0.2, linewidth=0)
            axes.plot(ticks, [point.values for point in result.points], ".", c=colour, alpha=0.5)
        axes.set(xlabel="training ticks", ylabel=f"{metric} (%)", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        labels = [f"{result.name} ({len(result.seeds)} seeds)" for result in shown]
        for text in axes.legend(lines, labels).get_texts():
            text.set_parse_math(False)
    with atomic(path) as partial:
        figure.savefig(partial, dpi=100)
