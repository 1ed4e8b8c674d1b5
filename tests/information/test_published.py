"""The author's published numbers, recomputed from her recordings under her conventions."""

import numpy as np
import pandas as pd
import pytest

from infoatoms.information import decompose_measures, discretize

EDGES = [0, 2.5, 5]
RAYS_AND_POSITION = [range(8), range(8, 16), range(16, 24), range(24, 27)]
PAIRS = {"ray-ray": [(0, 1), (0, 2), (1, 2)], "ray-position": [(0, 3), (1, 3), (2, 3)]}


@pytest.fixture(scope="module")
def published(reference):
    return pd.read_parquet(reference / "pid" / "published_values.parquet")


@pytest.fixture(scope="module")
def gates(reference):
    recordings = pd.read_parquet(reference / "pid" / "logic_recordings.parquet")
    return {
        key: {
            "input": rows[["x0", "x1"]],
            "layer1": discretize(rows.filter(like="layer1"), EDGES),
            "layer2": discretize(rows.filter(like="layer2"), EDGES),
            "output": rows.filter(like="logit").to_numpy().argmax(axis=1),
        }
        for key, rows in recordings.groupby(["study", "dropout", "seed"])
    }


def agent_layers(rows):
    observations = np.stack(rows["obs"])
    rays = observations[:, :24].astype(int)
    rays[:, 7::8] = discretize(observations[:, 7:24:8], [0, 0.5, 1])
    return {
        "input": np.hstack([rays, discretize(observations[:, 28:], [0, 10, 20, 30, 40])]),
        "layer1": discretize(np.stack(rows["layer1"]), EDGES),
        "layer2": discretize(np.stack(rows["layer2"]), EDGES),
        "output": rows["layer3_argmax"],
    }


def recompute(layers, row):
    options = {"order": None if row.order == "full" else 2}
    if row.source_grouping in PAIRS:
        options = {"groups": RAYS_AND_POSITION, "subsets": PAIRS[row.source_grouping]}
    results = decompose_measures(layers[row.source_layer], layers[row.target_layer], **options)
    result = results.get(row.measure, results["imin"])
    if row.quantity.startswith("normalised_"):
        result = result.normalised
    return getattr(result, row.quantity.removeprefix("normalised_"))


def test_every_published_logic_value_is_reproduced(published, gates):
    rows = published[published.experiment == "logic"]
    ours = [recompute(gates[row.study, row.dropout, row.seed], row) for row in rows.itertuples()]
    assert len(ours) == 2592
    np.testing.assert_allclose(ours, rows.value, rtol=0, atol=1e-9)


def test_every_published_pair_of_units_is_reproduced(reference, gates):
    pairs = pd.read_parquet(reference / "pid" / "logic_pairs.parquet")
    keys = ["study", "dropout", "seed", "source_layer", "target_layer", "measure", "quantity"]
    for (*network, source, target, measure, quantity), rows in pairs.groupby(keys):
        layers = gates[tuple(network)]
        results = decompose_measures(
            layers[source], layers[target], subsets=rows[["unit_a", "unit_b"]].values
        )
        ours = results.get(measure, results["imin"]).per_subset(quantity)
        np.testing.assert_allclose(ours, rows.value, rtol=0, atol=1e-9)


def test_every_published_agent_value_with_a_recording_is_reproduced(reference, published):
    recordings = pd.concat(map(pd.read_parquet, (reference / "animalai" / "recordings").glob("*.parquet")))
    checkpoint = ["study", "stage", "seed", "checkpoint"]
    agents = {key: agent_layers(rows) for key, rows in recordings.groupby(checkpoint, observed=True)}
    mismatches = pd.read_csv(reference / "pid" / "known_mismatches.csv")
    keys = [*checkpoint, "source_layer", "source_grouping", "measure", "quantity"]
    rows = published[published.experiment == "animalai"].merge(mismatches[[*keys, "recomputed"]], how="left")
    rows = rows[[key in agents for key in rows[checkpoint].itertuples(index=False, name=None)]]
    ours = [recompute(agents[r.study, r.stage, r.seed, r.checkpoint], r) for r in rows.itertuples()]
    # Those set aside divide by a mutual information of about 1e-16, and so are rounding noise.
    assert (len(ours), rows.recomputed.count()) == (2840, 21)
    np.testing.assert_allclose(ours, rows.recomputed.fillna(rows.value), rtol=0, atol=1e-9)
