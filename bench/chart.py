"""One chart of every case's speedup."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.figure import Figure

from bench.case import Outcome


def draw_chart(groups: Mapping[str, Sequence[Outcome]], caption: str, path: Path) -> None:
    """Each group is a line, with a dot for each case and a bar at their geometric mean."""
    figure = Figure(figsize=(8, 1.4 + 0.26 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for line, outcomes in enumerate(groups.values()):
        speedups = [outcome.speedup for outcome in outcomes]
        mean = geometric_mean(speedups)
        axes.plot(speedups, [line] * len(speedups), "o", color="#c1553b", alpha=0.5, mew=0)
        axes.plot(mean, line, "|", color="black", markersize=12)
        axes.text(1.01, line, f"{mean:.1f}×", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(groups)), list(groups))
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Tegula's speed over the faster of XLA and PyTorch", loc="left")
    axes.set_xlabel(caption)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tegula"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
