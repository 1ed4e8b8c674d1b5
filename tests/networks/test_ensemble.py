import pytest
import torch
from torch import nn

from infoatoms import InputError
from infoatoms.networks.activations import ACTIVATIONS
from infoatoms.networks.ensemble import (
    OPTIMISERS,
    Architecture,
    Ensemble,
    Member,
    load_history,
    save_history,
)

ROWS = torch.tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
XOR, UNQ = (0, 1, 1, 0), (0, 0, 1, 1)
SHAPE = Architecture(2, (10, 7), 2)


def trained(members, epochs=30, architecture=SHAPE, optimiser="adam"):
    ensemble = Ensemble(architecture, members)
    list(ensemble.fit(ROWS, [epochs], 0.01, optimiser))
    return ensemble


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_a_member_learns_as_a_plain_torch_network_with_its_seed_does(optimiser):
    torch.manual_seed(5)
    network = SHAPE.network()
    stepper = OPTIMISERS[optimiser](network.parameters(), 0.01)
    for _ in range(30):
        stepper.zero_grad()
        nn.functional.cross_entropy(network(ROWS), torch.tensor(XOR)).backward()
        stepper.step()
    ensemble = trained([Member(1, 0.5, UNQ), Member(5, 0.0, XOR)], optimiser=optimiser)
    torch.testing.assert_close(ensemble.state_of(1), dict(network.state_dict()), atol=1e-4, rtol=0)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_member_does_not_depend_on_the_others_in_its_batch(activation):
    architecture, member = Architecture(2, (10, 7), 2, activation), Member(3, 0.3, XOR)
    others = [Member(seed, 0.1, UNQ) for seed in range(20)]
    alone, crowded = trained([member], 30, architecture), trained([*others, member], 30, architecture)
    torch.testing.assert_close(alone.state_of(0), crowded.state_of(20), atol=0, rtol=0)


def test_dropout_silences_its_share_of_units_and_scales_the_rest():
    masks = Ensemble(SHAPE, [Member(0, 0.25, XOR)])._dropout_masks(rows=4)
    drawn = torch.stack([next(masks)[0][0] for _ in range(1000)])
    assert drawn.unique().tolist() == pytest.approx([0, 1 / 0.75])
    assert (drawn == 0).float().mean() == pytest.approx(0.25, abs=0.01)


def test_training_leaves_the_global_random_state_alone():
    before = torch.get_rng_state()
    trained([Member(0, 0.5, XOR)], epochs=2)
    assert torch.equal(before, torch.get_rng_state())


def test_a_saved_history_loads_as_networks_and_a_truncated_one_is_refused(tmp_path):
    ensemble, path = trained([Member(0, 0.0, XOR)], epochs=200), tmp_path / "network.safetensors"
    save_history(path, SHAPE, {200: ensemble.state_of(0)})
    assert load_history(path)[200](ROWS).argmax(1).tolist() == list(XOR)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        load_history(path)
