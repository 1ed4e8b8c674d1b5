"""Each seed's synergy at initialisation, against the steps that it took to learn."""

from __future__ import annotations

from collections.abc import Iterator

from infoatoms.experiment.results import StudyResults
from infoatoms.report.exhibits import COLOURS, Exhibit, panels
from infoatoms.report.rows import shared_legend, where
from infoatoms.studies.agents.figures.samples import synergy_by_method

OUTCOMES = {True: ("solved", "o", COLOURS[0]), False: ("stopped at the cap", "^", COLOURS[3])}


def exhibits(results: StudyResults) -> Iterator[Exhibit]:
    runs = results.table("runs")
    runs = runs[["seed", "steps"]].assign(solved=runs["steps_to_solve"].notna())
    for at, (name, (method, synergy)) in enumerate(synergy_by_method(results).items()):
        initial = where(synergy, checkpoint="initial")[["seed", "source", "target", "value"]]
        data = initial.rename(columns={"value": "synergy"}).merge(runs)
        links = data.groupby(["source", "target"], sort=False)
        figure, axes = panels(1, len(links), size=(2.6, 3), sharey=True)
        for axis, ((source, target), seeds) in zip(axes.flat, links, strict=True):
            for solved, dots in seeds.groupby("solved"):
                label, marker, colour = OUTCOMES[solved]
                style = {"color": colour, "marker": marker, "alpha": 0.7, "lw": 0, "label": label}
                axis.scatter(dots["synergy"], dots["steps"] / 1000, s=16, **style)
            axis.locator_params(axis="x", nbins=3)
            axis.set_title(f"{source} to {target}", fontsize=10)
        axes[0, 0].set_ylabel("Training steps (thousands)")
        figure.supxlabel("Synergy at initialisation (bits)", fontsize=10)
        shared_legend(figure)
        yield Exhibit(
            f"initial-synergy-{name}",
            f"Synergy at initialisation and the speed of learning ({name} sample)",
            f"A dot is a seed; {runs['solved'].sum()} of {len(runs)} solved the task. Synergy: {method}.",
            data,
            figure,
            folded=at > 0,
        )
