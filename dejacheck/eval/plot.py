"""The reliability plot: does a score of 0.8 mean right eight times in ten?"""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from dejacheck.eval.metrics import Bin


def plot_reliability(bins: Sequence[Bin], threshold: float, title: str, path: Path) -> None:
    figure = Figure(figsize=(4.2, 4.2), layout="constrained")
    axes = figure.add_subplot(
        xlim=(0, 1), ylim=(-0.02, 1.06), xlabel="score of the top hit", ylabel="share that is right"
    )
    axes.set_title(title, parse_math=False)
    axes.plot([0, 1], [0, 1], color="0.75", label="perfect")
    axes.axvline(threshold, color="0.4", linestyle=":", label="threshold of same")
    axes.plot(
        [each.score for each in bins], [each.right for each in bins], marker="o", label="measured (hits)"
    )
    for each in bins:
        axes.annotate(
            str(each.posts),
            (each.score, each.right),
            (-4, 6),
            textcoords="offset points",
            fontsize=7,
            ha="right",
        )
    axes.legend(loc="upper left", fontsize=8)
    figure.savefig(path, dpi=110)
