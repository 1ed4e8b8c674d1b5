import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import infoatoms as ia

X = np.random.default_rng(0).normal(size=(500, 4))
Y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
ODD_NAME = r"_$\oops$"  # Matplotlib would take it for a broken formula, and hide it from a legend


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def profile():
    recording = ia.Recording({ODD_NAME: X[:, :2], "noise": X[:, 2:]}, labels={"target": Y})
    return ia.profile_layers(recording, n_surrogates=40)


def drawn(figure):
    figure.savefig(io.BytesIO(), format="svg")
    return figure.axes[0]


def test_a_profile_shows_each_layers_value_and_chance_band(profile):
    ax = drawn(ia.plot_profile(profile))
    assert ax.lines[0].get_ydata().tolist() == [layer.synergy.value for layer in profile.values()]
    bands = [(bar.get_y(), bar.get_y() + bar.get_height()) for bar in ax.patches]
    np.testing.assert_allclose(bands, [layer.synergy.chance_band for layer in profile.values()])


def test_the_heat_map_is_hottest_at_the_pair_that_holds_the_target():
    result = ia.analyze(pd.DataFrame(X, columns=[ODD_NAME, *"bcd"]), Y, n_surrogates=40)
    matrix = drawn(ia.plot_pairs(result)).images[0].get_array()
    assert np.argwhere(matrix == matrix.max()).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ia.InputError, match="order=2"):
        ia.plot_pairs(ia.decompose(X > 0, Y, order=3))


def test_every_node_of_a_lattice_stands_above_those_that_it_covers():
    lattice = ia.lattice(X[:, :3] > 0, Y)
    heights = {
        text.get_text().split()[0]: text.get_position()[1] for text in drawn(ia.plot_lattice(lattice)).texts
    }
    assert len(heights) == 18
    assert all(heights[lower] < heights[upper] for lower, upper in lattice.covers)


def test_a_training_course_has_a_line_per_layer_on_the_users_axes(profile):
    history, (figure, ax) = (
        pd.concat([profile.to_frame().assign(step=step) for step in (0, 7)]),
        plt.subplots(),
    )
    assert drawn(ia.plot_training(history, "synergy", axes=ax)).figure is figure
    assert ax.lines[0].get_xydata().tolist() == [[step, profile[ODD_NAME].synergy.value] for step in (0, 7)]
    assert len(ax.get_legend().texts) == 2


def test_random_lesions_are_drawn_as_their_mean():
    curves = pd.DataFrame({"ranking": "random", "fraction": [0, 1, 0, 1], "performance": [1, 0.2, 1, 0.4]})
    np.testing.assert_allclose(drawn(ia.plot_lesions(curves)).lines[0].get_xydata(), [[0, 1], [1, 0.3]])
