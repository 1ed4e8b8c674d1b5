"""Samples, steps, units and padding are found from what the model does, so sizes here coincide on purpose."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from infoatoms import InputError, record, silenced
from tests.networks.test_record import Net, assert_close

N = 4
X = torch.randn(N, N, N, generator=torch.Generator().manual_seed(0))
Y, STEP_LABELS = torch.arange(N), torch.arange(N * N).reshape(N, N)
LENGTHS = torch.tensor([2, 4, 1, 3])
REAL = torch.arange(N) < LENGTHS[:, None]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def filled(h):
    out = torch.zeros(N, len(h), N)
    for step in range(N):
        out[step] = h[:, step]
    return out


@pytest.mark.parametrize("n_samples", [N, 1])
@pytest.mark.parametrize(
    "rearrange",
    [
        lambda h: h.transpose(0, 1).contiguous(),
        lambda h: torch.einsum("btd,de->tbe", h, torch.eye(N)),
        lambda h: torch.stack(h.unbind(1)),
        lambda h: h.reshape(-1, N),
        lambda h: h.permute(1, 0, 2).reshape(-1, N),
        lambda h: h.view(-1, N, 2, 2).transpose(1, 2),
        lambda h: h[torch.arange(len(h)).roll(1)],
        lambda h: h.flip(1),
        lambda h: h.unfold(1, 1, 1)[..., 0],
        filled,
    ],
)
def test_rows_keep_the_batchs_order_however_the_model_rearranges_them(rearrange, n_samples):
    model = Net(lambda m, x: m.act(rearrange(m.fc(x))), fc=nn.Linear(N, N), act=nn.Tanh())
    x, y = X[:n_samples], STEP_LABELS[:n_samples]
    recording = record(model, [(x, y)], ["act"])
    assert_close(recording["act"], model.fc(x).tanh().flatten(0, 1))
    assert recording.labels["target"].tolist() == y.flatten().tolist()
    with silenced(model, {"act": [1]}):
        assert (record(model, [(x, y)], ["act"])["act"] == 0).all(0).tolist() == [False, True, False, False]


def test_a_model_that_turns_time_first_gives_a_row_per_sample_in_every_batch():
    model = Net(lambda m, x: m.act(m.rnn(x.transpose(0, 1))[0]), rnn=nn.GRU(N, N), act=nn.Tanh())
    recording = record(model, [(X, Y), (X[:3], Y[:3])], ["rnn", "act"])
    steps = model.rnn(torch.cat([X, X[:3]]).transpose(0, 1))[0]
    assert_close(recording["rnn"], steps[-1])
    assert_close(recording["act"], steps.tanh().mean(0))
    by_step = record(model, [(X, STEP_LABELS)], ["rnn"])
    assert by_step.labels["target"].tolist() == list(range(N * N))


def looped(m, x):
    states = [torch.zeros(x.shape[1], N)]
    for step in range(len(x)):
        states.append(torch.tanh(m.fc(x[step]) + states[-1]))
    return m.out(torch.stack(states[1:]))


@pytest.mark.parametrize("run", [looped, lambda m, x: m.out(m.fc(x).cumsum(0))])
def test_a_hand_written_time_first_model_is_recognised_and_never_cut_in_time(run):
    model = Net(run, fc=nn.Linear(N, N), out=nn.Linear(N, N))
    recording = record(model, [(X, STEP_LABELS)], ["out"])
    assert_close(recording["out"], model(X).transpose(0, 1).flatten(0, 1))
    assert recording.labels["target"].tolist() == STEP_LABELS.T.flatten().tolist()
    with pytest.raises(InputError, match="cannot be cut"):
        record(model, X, ["out"], batch_size=2)


def test_a_model_that_pools_over_axis_0_is_time_first():
    model = Net(lambda m, x: m.fc(x).mean(0), fc=nn.Linear(N, N))
    assert_close(record(model, [(X, Y)])["fc"], model(X))


def test_a_target_with_as_many_columns_as_steps_stays_with_its_sequence():
    model = Net(
        lambda m, x: m.out(m.rnn(x)[0][:, -1]), rnn=nn.GRU(N, 3, batch_first=True), out=nn.Linear(3, N)
    )
    assert list(record(model, [(X, torch.eye(N))], ["rnn"]).labels) == [f"target_{k}" for k in range(N)]


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
@pytest.mark.parametrize("is_packed", [False, True])
def test_each_direction_of_a_bidirectional_layer_is_read_where_it_ends(kind, is_packed):
    def run(m, x):
        steps, state = m.rnn(pack_padded_sequence(x, LENGTHS, True, False) if is_packed else x)
        m.drop(pad_packed_sequence(steps, batch_first=True)[0] if is_packed else steps)
        return torch.cat(list((state[0] if kind is nn.LSTM else state)[-2:]), dim=1)

    model = Net(run, rnn=kind(N, 2, num_layers=2, bidirectional=True, batch_first=True), drop=nn.Identity())
    assert_close(record(model, (X, Y), ["rnn"])["rnn"], model(X))
    assert_close(record(model, X, ["drop"], steps="last")["drop"], model(X))


def test_a_layer_that_is_fed_in_reverse_is_read_where_it_ends():
    model = Net(lambda m, x: m.rnn(x.flip(1))[1][0], rnn=nn.GRU(N, N, batch_first=True))
    assert_close(record(model, (X, Y))["rnn"], model(X))


def test_a_sort_within_the_model_is_undone_even_if_the_first_batch_was_sorted():
    model = Net(lambda m, x: m.fc(x[x[:, 0].argsort()]), fc=nn.Linear(N, N))
    ordered = X[0][X[0, :, 0].argsort()]
    assert_close(
        record(model, [ordered, ordered.flip(0)])["fc"], model.fc(torch.cat([ordered, ordered.flip(0)]))
    )


class ChannelNorm(nn.LayerNorm):
    def forward(self, x):
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def test_a_channels_first_layer_norm_has_channels_as_units():
    model, x = nn.Sequential(nn.Conv2d(N, N, 1), ChannelNorm(N), nn.GELU()), torch.randn(N, N, N, N)
    intact = model(x)
    assert_close(record(model, x, ["2"])["2"], intact.mean((2, 3)))
    with silenced(model, {"1": [1]}):
        torch.testing.assert_close(model(x), intact.index_fill(1, torch.tensor([1]), 0))


def by_hand(m, h, real):
    return (h @ h.mT).masked_fill(~real[:, None], -1e9).softmax(-1) @ h


@pytest.mark.parametrize(
    "attend",
    [
        lambda m, h, real: m.attn(h, h, h, ~real)[0],
        lambda m, h, real: m.attn(query=h, key=h, value=h, key_padding_mask=~real)[0],
        lambda m, h, real: m.attn(h + 1, h + 1, h, torch.where(real, 0, -torch.inf))[0],
        lambda m, h, real: m.block(h.transpose(0, 1), None, ~real).transpose(0, 1),
        lambda m, h, real: F.scaled_dot_product_attention(h, h, h, real[:, None]),
        lambda m, h, real: m.attn(h, h, h, attn_mask=~real[:, None].expand(N, N, N).repeat_interleave(2, 0))[
            0
        ],
        by_hand,
    ],
)
def test_padding_is_left_out_however_attention_is_told_of_it(attend):
    model = Net(
        lambda m, x, real: m.out(attend(m, m.fc(x), real)),
        fc=nn.Linear(N, N),
        attn=nn.MultiheadAttention(N, 2, batch_first=True),
        block=nn.TransformerEncoderLayer(N, 2, 8),
        out=nn.Identity(),
    ).eval()
    recording = record(model, [((X, REAL),)], ["fc", "out"])
    assert_close(recording["out"], model(X, REAL)[REAL])
    assert np.bincount(recording.episodes).tolist() == LENGTHS.tolist()


def test_a_sources_padding_and_a_targets_labels_stay_with_their_own_steps():
    model = nn.Transformer(N, 2, 1, 1, 8, batch_first=True).eval()
    masks = {"src_key_padding_mask": ~REAL, "memory_key_padding_mask": ~REAL}
    batch = {"src": X, "tgt": X.cos(), **masks, "target": STEP_LABELS}
    decoder = record(model, batch, ["decoder"])
    assert_close(decoder["decoder"], model(X, X.cos(), **masks).flatten(0, 1))
    assert decoder.labels["target"].tolist() == list(range(N * N))
    assert not record(model, batch, ["encoder"]).labels


def test_axes_that_cannot_be_followed_are_asked_for():
    def outside_torch(m, x):
        return m.act(torch.tensor(x.numpy().transpose(2, 0, 1)))

    model = Net(outside_torch, act=nn.Tanh())
    with pytest.raises(InputError, match="unit_axis"):
        record(model, X)
    with pytest.raises(InputError, match="sample_axis"):
        record(model, X, unit_axis={"act": 0})
    assert_close(record(model, X, unit_axis={"act": 0}, sample_axis={"act": 1})["act"], X.tanh().mean(1))


def test_forward_may_call_a_part_of_the_model_on_tensors_of_its_own():
    model = Net(None, part=Net(lambda m, x, attention_mask: m.fc(x), fc=nn.Linear(N, N)))
    recording = record(model, ["text"], ["part.fc"], forward=lambda _: model.part(X, attention_mask=REAL))
    assert_close(recording["part.fc"], model.part.fc(X)[REAL])


def test_before_any_weights_the_units_are_those_that_the_next_layer_reads():
    model = nn.Sequential(nn.Tanh(), nn.Conv1d(N, N, 1))
    assert_close(record(model, X)["0"], X.tanh().mean(2))
    without = X.tanh().index_fill(1, torch.tensor([0]), 0)
    with silenced(model, {"1:input": [0]}):
        torch.testing.assert_close(model(X), F.conv1d(without, model[1].weight, model[1].bias))
    with pytest.raises(InputError, match="unit_axis"), silenced(model, {"0": [0]}):
        model(X)


def test_the_model_runs_once_for_each_batch_and_never_more():
    seen = []
    model = Net(lambda m, x: (seen.append(len(x)), m.fc(x))[1], fc=nn.Linear(N, N))
    assert record(model, iter([X, X[:2]])).n_samples == 6 * N
    assert seen == [N, 2]


@pytest.mark.parametrize(
    "unseen", [lambda h: torch.from_numpy(np.sin(h.detach().numpy())), torch.vmap(torch.sin)]
)
def test_an_unseen_step_that_keeps_the_shape_keeps_the_axes(unseen):
    model = Net(lambda m, x: m.act(unseen(m.conv(x).movedim(1, -1))), conv=nn.Conv2d(2, 3, 1), act=nn.Tanh())
    x = torch.randn(5, 2, N, N)
    intact = model(x)
    assert_close(record(model, x, ["act"])["act"], intact.mean((1, 2)))
    with silenced(model, {"act": [1]}):
        torch.testing.assert_close(model(x), intact.index_fill(3, torch.tensor([1]), 0))


def test_an_unseen_step_among_axes_of_one_size_is_asked_about():
    model = Net(lambda m, x: m.act(torch.tensor(m.fc(x).numpy().T)), fc=nn.Linear(N, N), act=nn.Tanh())
    with pytest.raises(InputError, match="unit_axis"):
        record(model, X, ["act"])


@pytest.mark.parametrize(
    ("run", "axis"),
    [
        (lambda m, x: (h := m.fc(x)) + m.mix(h.mT).mT, 2),
        (lambda m, x: m.fc.weight[x.argmax(2)], 2),
        (lambda m, x: x[:, 0, :, None] * m.fc.bias, 2),
        (lambda m, x: torch.einsum("btd,de", x, m.fc.weight), 1),
        (lambda m, x: m.wide(x[:, 0]).view(-1, N, 2, 2), 1),
        (lambda m, x: m.norm(m.wide(x[:, 0]).view(-1, N, N)), 1),
    ],
    ids=["mixer", "table", "feature tokens", "implicit einsum", "generated image", "generated channels"],
)
def test_units_are_found_in_mixers_tables_and_generators(run, axis):
    layers = {"fc": nn.Linear(N, N), "mix": nn.Linear(N, N), "wide": nn.Linear(N, N * N)}
    model = Net(lambda m, x: m.act(run(m, x)), **layers, norm=nn.BatchNorm1d(N), act=nn.Tanh()).eval()
    intact = model(X)
    assert_close(record(model, (X, Y), ["act"])["act"], intact.movedim(axis, 1).flatten(2).mean(2))
    with silenced(model, {"act": [1]}):
        torch.testing.assert_close(model(X), intact.index_fill(axis, torch.tensor([1]), 0))
