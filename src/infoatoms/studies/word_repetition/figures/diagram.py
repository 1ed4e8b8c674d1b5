"""The generative model as a graph, with the sites of the lesions."""

from typing import Any

import pandas as pd

from infoatoms.report.exhibits import COLOURS, Exhibit, panels

# Each node's position and its second line.
_NODES = {
    "Policy": ((1.0, 2.75), "which word to say"),
    "Repeated word": ((1.0, 1.6), "red, read, square,\ntriangle, blue"),
    "Target word": ((3.4, 1.6), "red, square,\ntriangle, blue"),
    "Epoch": ((5.8, 1.6), "1 listen, 2 repeat,\n3 get feedback"),
    "Audition": ((1.0, 0.0), "red, square,\ntriangle, blue"),
    "Evaluation": ((3.4, 0.0), "right, wrong,\nneutral"),
    "Proprioception": ((5.8, 0.0), "still, speaking"),
}
_FACTORS = ("Repeated word", "Target word", "Epoch")
_EDGES = [
    ("Policy", "Repeated word", "action", ""),
    *((factor, factor, "transition", "B" if factor == "Target word" else "") for factor in _FACTORS),
    *((factor, "Audition", "likelihood", "") for factor in _FACTORS),
    *((factor, "Evaluation", "likelihood", "A") for factor in _FACTORS),
    ("Epoch", "Proprioception", "likelihood", ""),
]
_HALF_HEIGHT = 0.34
_LESION = COLOURS[3]


def model_diagram() -> Exhibit:
    figure, axes = panels(size=(8, 4.3))
    axis = axes[0, 0]
    axis.set(xlim=(-1, 7.1), ylim=(-0.45, 3.2))
    axis.set_axis_off()
    for name, ((x, y), levels) in _NODES.items():
        colour = "#D6E9F5" if name in _FACTORS else "#EEEEEE" if name == "Policy" else "#FBEBCB"
        axis.bar(x, 2 * _HALF_HEIGHT, 1.6, y - _HALF_HEIGHT, color=colour, edgecolor="0.4", linewidth=0.8)
        axis.text(x, y + 0.19, name, ha="center", va="center", weight="bold")
        axis.text(x, y - 0.11, levels, ha="center", va="center", fontsize=8)
    for source, target, _, lesion in _EDGES:
        _arrow(axis, source, target, _LESION if lesion else "0.35")
    for y, label in ((1.6, "Hidden\nstates"), (0, "Outcomes")):
        axis.text(-0.45, y, label, ha="center", va="center", color="0.35")
    axis.text(3.85, 2.32, "Lesion B (intrinsic):\nthe target's transitions", ha="center", color=_LESION)
    axis.text(4.3, 0, "Lesion A\n(extrinsic)", va="center", color=_LESION, fontsize=9)
    caption = (
        "Three hidden factors cause three kinds of outcome. Arrows down are the likelihood (A), and loops "
        "are transitions between epochs (B). Lesion A blurs every connection to evaluation, and lesion B "
        'the memory of the target. The repeated word "read" is spurious: it sounds like "red", so it '
        "explains nothing more."
    )
    edges = pd.DataFrame(_EDGES, columns=["source", "target", "connection", "lesion"])
    return Exhibit(
        "model", "Figure 1: the word-repetition model, with its lesion sites", caption, edges, figure
    )


def _arrow(axis: Any, source: str, target: str, colour: str) -> None:
    (x0, y0), (x1, y1) = _NODES[source][0], _NODES[target][0]
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": 1.3}
    if source == target:
        start, end = (x0 + 0.65, y0 + _HALF_HEIGHT), (x0 + 0.25, y0 + _HALF_HEIGHT)
        style["connectionstyle"] = "arc3,rad=1.5"
    else:
        lean = (x1 - x0) / 8
        start, end = (x0 + lean, y0 - _HALF_HEIGHT), (x1 - lean, y1 + _HALF_HEIGHT)
    axis.annotate("", end, start, arrowprops=style)
