from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from infoatoms import InputError, lesion_curves, plot_lesions, record

# Each live unit adds its own power of two to the output, so a score says which are silent.
X = torch.diag(torch.tensor([1.0, 2, 4, 8, 16, -1, -1]))
LAYERS = ["parts.a", "parts.b"]


class TwoLayers(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.Sequential(OrderedDict(a=nn.ReLU(), b=nn.ReLU()))

    def forward(self, x):
        return self.parts.a(x[:, :3]).sum(1) + self.parts.b(x[:, 3:]).sum(1)


def curves_by(by, data=X, layers="parts.*", **options):
    return lesion_curves(TwoLayers(), data, layers, lambda model: model(X).sum(), by=by, **options)


@pytest.mark.parametrize(
    "ranking",
    [
        [4, 0, 3],
        np.array([4, 0, 3, 1, 2, 5, 6]),
        ["parts.b_1", "parts.a_0", "parts.b_0"],
        [("parts.b", 1), ("parts.a", 0), ("parts.b", 0)],
        pd.Series({"parts.b_0": -1, "parts.a_0": 5, "parts.a_2": -2, "parts.b_1": 9}),
        pd.Series([2, 0, 0, 1, 3, 0, 0]).sort_values(),
        torch.tensor([2, np.nan, 0, 1, 3, 0, 0], dtype=torch.bfloat16),
        {"parts.b": [1, 3, 0, 0], "parts.a": [2, 0, 0]},
    ],
)
def test_any_ranking_runs_across_layers(ranking):
    curves = curves_by(ranking, counts=[0, 1, 2, 3], n_random=0)
    assert curves["performance"].tolist() == [31, 15, 14, 6]
    assert curves["units"].iloc[-1] == {"parts.b": [1, 0], "parts.a": [0]}


@pytest.mark.parametrize(
    ("ranking", "message"),
    [
        (["parts.a_3"], "not in these layers"),
        ([1, 1, 0, 0, 2, 2, 2], "a unit twice"),
        (np.ones(6), "each of the 7 units"),
        (pd.Series(["parts.a_0"]), "holds no scores"),
        ({"random": [0]}, "kept for the random orders"),
        ({"parts.b": [1.0, 3.0], "parts.a": [2.0, 0.0, 0.0, 1.0]}, "not in these layers"),
    ],
)
def test_a_ranking_that_does_not_fit_the_units_is_refused(ranking, message):
    with pytest.raises(InputError, match=message):
        curves_by(ranking)


def test_random_orders_take_every_live_unit_before_a_dead_one():
    curves = curves_by((), record(TwoLayers(), X, LAYERS), counts=[1, 5], n_random=30)
    assert set(curves.query("n_silenced == 1")["performance"]) == {30, 29, 27, 23, 15}
    assert set(curves.query("n_silenced == 5")["performance"]) == {0}


def test_matched_orders_take_as_many_live_units_from_each_layer_as_their_ranking():
    curves = curves_by({"late": [3, 0], "early": [1, 2]}, counts=[1, 2], match_layers=True, n_random=40)
    lost = (31 - curves["performance"]).groupby([curves["ranking"], curves["n_silenced"]]).agg(set)
    assert lost["random, matched to late"].tolist() == [{8, 16}, {9, 10, 12, 17, 18, 20}]
    assert lost["random, matched to early"].tolist() == [{1, 2, 4}, {3, 5, 6}]


def test_a_quantity_finds_a_pair_that_lies_across_two_layers():
    bits = torch.randint(2, (400, 7), generator=torch.Generator().manual_seed(0))
    data = bits.float(), bits[:, 1] ^ bits[:, 4]
    curves = curves_by("synergy", data, LAYERS, counts=[2], n_random=0, n_surrogates=20)
    assert curves["units"].tolist() == [{"parts.a": [1], "parts.b": [1]}]


def test_a_rankings_name_stays_text_in_a_notebook_and_a_plot():
    curves = curves_by(pd.Series([1, 2, 3], name="<b>$^$"), match_layers=True)
    assert type(curves.to_frame()) is pd.DataFrame
    assert curves.summary()["<b>$^$"].tolist() == [31, 27, 25, 24]
    assert "&lt;b&gt;" in curves._repr_html_()
    assert "<b>" not in curves._repr_html_()
    plot_lesions(curves).canvas.draw()
