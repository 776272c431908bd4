"""An exhibit of a study as a matplotlib figure: a panel of intervals for each rung."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RUNGS = ("compiled", "pass", "fast")
COLUMN_INCHES = 84 / 25.4
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000")  # Okabe and Ito's
MARKERS = "os^Dv"
STYLE: Any = {"font.size": 8, "text.parse_math": False, "axes.titlesize": 8, "xtick.labelsize": 7}


def draw(exhibit: Mapping[str, Any]) -> "Figure":
    import matplotlib.pyplot as plt

    rows = list(dict.fromkeys(mark["row"] for mark in exhibit["marks"]))
    models = list(dict.fromkeys(mark["model"] for mark in exhibit["marks"]))
    height = 0.8 + len(rows) * (0.06 + 0.1 * len(models)) + 0.15 * len(models)
    with plt.rc_context(STYLE):
        figure, panels = plt.subplots(
            ncols=len(RUNGS),
            sharex=True,
            sharey=True,
            figsize=(COLUMN_INCHES, height),
            layout="constrained",
        )
        legend = {}
        for mark in exhibit["marks"]:
            model = models.index(mark["model"])
            y = rows.index(mark["row"]) + 0.8 * ((model + 0.5) / len(models) - 0.5)
            legend[mark["model"]] = draw_mark(panels[RUNGS.index(mark["metric"])], mark, y, model)
        for panel, rung in zip(panels, RUNGS, strict=True):
            panel.set_title(rung)
            panel.axvline(0, color="black", linewidth=0.5)
            panel.tick_params(axis="y", length=0)
            panel.spines[["left", "top", "right"]].set_visible(False)
            for row in range(0, len(rows), 2):
                panel.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
        panels[0].set_yticks(range(len(rows)), rows)
        panels[0].set_ylim(len(rows) - 0.5, -0.5)
        panels[1].set_xlabel(exhibit["axis"])
        figure.legend(legend.values(), legend.keys(), loc="outside lower left", frameon=False)
    return figure


def draw_mark(panel: "Axes", mark: Mapping[str, Any], y: float, model: int) -> Any:
    """A thick line holds alone, and a thin one together with all others."""
    colour = COLOURS[model % len(COLOURS)]
    for key, width in (("simultaneous", 0.5), ("estimate", 1.5)):
        if (interval := mark.get(key)) and interval["low"] is not None:
            panel.hlines(y, 100 * interval["low"], 100 * interval["high"], colour, linewidth=width)
    marker = MARKERS[model % len(MARKERS)]
    return panel.plot(100 * mark["estimate"]["value"], y, marker, color=colour, markersize=3.5)[0]
