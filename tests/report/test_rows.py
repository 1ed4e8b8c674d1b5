import pytest
from matplotlib.figure import Figure

from infoatoms.report.rows import shared_legend


@pytest.mark.parametrize("label", ["a", "pair=ctxdm,schedule=interleaved"])
def test_a_shared_legend_stays_within_its_figure(label):
    figure = Figure((7, 3), layout="constrained")
    axis = figure.subplots()
    for index in range(4):
        axis.plot([0, index], label=f"{label}{index}")
    shared_legend(figure)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert len(legend.get_texts()) == 4
    assert 0 <= legend.get_window_extent().x0 < legend.get_window_extent().x1 <= figure.bbox.width
