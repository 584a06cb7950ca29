"""Latency against size."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from timing import Times


def draw(systems: dict[str, dict[int, Times]], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Facts in the graph", ylabel="Milliseconds")
    for name, by_size in systems.items():
        sizes, measured = list(by_size), by_size.values()
        medians = [times.p50 for times in measured]
        (line,) = axes.plot(sizes, medians, marker="o", label=name)
        axes.fill_between(
            sizes, medians, [times.p95 for times in measured], color=line.get_color(), alpha=0.2
        )
        offset = (0, -15 if name == "Hitherto" else 9)
        for size, median in zip(sizes, medians, strict=True):
            axes.annotate(f"{median:,.1f}", (size, median), offset, textcoords="offset points", ha="center")
    sizes = list(systems["Hitherto"])
    embeddings = [times.embedding for times in systems["Hitherto"].values()]
    axes.plot(sizes, embeddings, ":", color="grey", label="Embedding the query alone")
    axes.set_title("Fact search: p50, shaded up to p95")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.08, 0.12)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
