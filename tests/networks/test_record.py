import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch.torch_version import TorchVersion
from torch.utils.data import DataLoader, TensorDataset

from infoatoms import InputError, record


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


class Net(nn.Module):
    """A model made of named parts and a function that runs them."""

    def __init__(self, run, **parts):
        super().__init__()
        self.run = run
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, *args, **kwargs):
        return self.run(self, *args, **kwargs)


def shared_relu():
    return Net(
        lambda m, x: m.relu(m.fc2(m.drop(m.relu(m.norm(m.fc1(x)))))),
        fc1=nn.Linear(3, 5),
        norm=nn.BatchNorm1d(5),
        drop=nn.Dropout(),
        fc2=nn.Linear(5, 4),
        relu=nn.ReLU(inplace=True),
        unused=nn.Tanh(),
    )


def assert_close(recorded, expected):
    np.testing.assert_allclose(recorded, expected.detach().numpy(), atol=1e-5)


X, Y = torch.linspace(-2, 2, 120).reshape(40, 3).sin(), torch.arange(40) % 3


@pytest.mark.parametrize(
    "batches",
    [X, X.double().numpy(), X.split(20), list(X.split(7)), [(X[:9], Y[:9]), (X[9:], Y[9:])], {"x": X}],
)
def test_every_form_of_batches_gives_the_layers_output(batches):
    model = shared_relu()
    assert_close(record(model, batches, ["fc1"], batch_size=16)["fc1"], model.fc1(X))


@pytest.mark.parametrize(
    "batches",
    [
        (X, Y),
        [X, Y],
        (X, Y, Y),
        (X.tolist(), Y.tolist()),
        (pd.DataFrame(X.numpy()), pd.Series(Y.numpy())),
        [(pd.DataFrame(X.numpy()), pd.Series(Y.numpy()))],
        {"x": X, "labels": Y},
        TensorDataset(X, Y),
        DataLoader(TensorDataset(X, Y), 8, True),
    ],
)
def test_targets_stay_with_their_rows(batches):
    recording = record(shared_relu(), batches, ["fc1:input"], batch_size=16)
    rows = [int((torch.from_numpy(row) == X).all(1).nonzero()) for row in recording["fc1:input"]]
    assert recording.labels["target"].tolist() == Y[rows].tolist()


def test_an_in_place_relu_spoils_neither_the_layer_before_nor_the_data():
    model, x = nn.Sequential(nn.ReLU(True), nn.Linear(3, 4), nn.ReLU(True)), X.clone()
    assert_close(record(model, [x], ["1"])["1"], model[1](X.relu()))
    assert torch.equal(x, X)


def test_each_call_of_a_shared_module_is_kept():
    model = shared_relu().eval()
    first, second = model.norm(model.fc1(X)).relu(), model(X)
    recording = record(model, X, ["relu", "relu#2"])
    assert_close(recording["relu"], torch.cat([first, second], dim=1))
    assert_close(recording["relu#2"], second)
    assert list(record(model, X)) == ["relu#1", "relu#2"]


def test_one_module_at_two_places_of_a_sequential_is_two_layers():
    relu = nn.ReLU()
    model = nn.Sequential(nn.Linear(3, 4), relu, nn.Linear(4, 4), relu)
    recording = record(model, X)
    assert_close(recording["1"], model[:2](X))
    assert_close(recording["3"], model(X))


@pytest.mark.parametrize("fails", [False, True])
def test_the_model_and_the_random_state_are_left_as_found(fails):
    model = shared_relu()
    model(X).sum().backward()
    model.drop.eval()
    model.fc1.register_forward_hook(lambda *_: None)

    def state():
        tensors = [*model.state_dict().values(), *(p.grad for p in model.parameters()), torch.get_rng_state()]
        modules = [(m.training, list(m._forward_hooks), list(m._forward_pre_hooks)) for m in model.modules()]
        return modules, [tensor.tolist() for tensor in tensors]

    before = state()
    if fails:
        with pytest.raises(RuntimeError):
            record(model, [X, X[:, :2]], ["fc1", "fc2:input"])
    else:
        record(model, DataLoader(TensorDataset(X, Y), 8, shuffle=True), ["fc1", "fc2:input"])
    assert state() == before


@pytest.mark.parametrize(("conv", "shape"), [(nn.Conv1d, (6, 2, 4)), (nn.Conv2d, (6, 2, 4, 4))])
def test_channels_are_units_even_when_as_many_as_positions(conv, shape):
    model, x = nn.Sequential(conv(2, 4, 1), nn.ReLU()), torch.randn(shape)
    assert_close(record(model, x)["1"], model(x).flatten(2).mean(2))
    assert_close(record(model, x, pool="max")["1"], model(x).flatten(2).amax(2))


def test_the_unit_axis_can_be_named():
    model, x = nn.Sequential(nn.ReLU()), torch.randn(6, 2, 4)
    assert_close(record(model, x, unit_axis={"0": 1})["0"], x.relu().mean(2))


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("n_steps", [4, 7])
def test_recurrent_steps_become_rows_in_episodes(batch_first, n_steps):
    model = Net(
        lambda m, x: m.out(m.rnn(x)[0]), rnn=nn.LSTM(3, 5, batch_first=batch_first), out=nn.Linear(5, 2)
    )
    x, y = torch.randn(4, n_steps, 3), torch.arange(4 * n_steps).reshape(4, n_steps)
    arrange = (lambda t: t) if batch_first else (lambda t: t.transpose(0, 1))
    recording = record(model, [(arrange(x), arrange(y))] * 2, ["rnn", "out"])
    assert_close(recording["rnn"], arrange(model.rnn(arrange(x))[0]).flatten(0, 1).repeat(2, 1))
    assert_close(recording["out"], arrange(model(arrange(x))).flatten(0, 1).repeat(2, 1))
    assert recording.episodes.tolist() == np.repeat(range(8), n_steps).tolist()
    assert recording.labels["target"].tolist() == y.flatten().tolist() * 2


@pytest.mark.parametrize("batch_first", [True, False])
def test_one_long_sequence_is_one_unbroken_episode(batch_first):
    model = nn.Sequential(nn.GRU(3, 5, batch_first=batch_first))
    recording = record(model, X, batch_size=16)
    assert_close(recording["0"], model(X)[0])
    assert recording.episodes.tolist() == [0] * 40


def test_a_label_per_sequence_gives_a_row_per_sequence():
    model, x = Net(lambda m, x: m.rnn(x), rnn=nn.GRU(3, 5, batch_first=True)), torch.randn(4, 7, 3)
    assert_close(record(model, (x, Y[:4]))["rnn"], model(x)[1][0])
    assert_close(record(model, x, steps="mean")["rnn"], model(x)[0].mean(1))
    assert_close(record(model, x, steps="first")["rnn"], model(x)[0][:, 0])


@pytest.mark.parametrize("time_axis", [0, 1])
def test_a_cell_in_a_loop_is_a_time_series(time_axis):
    def unroll(m, x):
        states = [None]
        for step in x.unbind(time_axis):
            states.append(m.cell(step, states[-1]))
        return torch.stack(states[1:], dim=1)

    model, x = Net(unroll, cell=nn.GRUCell(3, 5)), torch.randn(4, 7, 3)
    assert_close(record(model, x, batch_size=2)["cell"], model(x).flatten(0, 1))


def test_packed_sequences_leave_out_their_padding():
    model, x, lengths = Net(lambda m, x: m.rnn(x), rnn=nn.GRU(3, 5)), torch.randn(6, 3, 3), [2, 6, 4]
    packed = pack_padded_sequence(x, lengths, enforce_sorted=False)
    expected = torch.cat([model(x[:length, index])[0] for index, length in enumerate(lengths)])
    assert_close(record(model, [packed])["rnn"], expected)
    assert_close(record(model, [packed], steps="last")["rnn"], model(packed)[1][0])


def test_transformer_blocks_are_the_default_layers_and_padding_is_left_out():
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2).eval()
    x, padding = torch.randn(3, 5, 8), torch.arange(5) >= torch.tensor([[5], [2], [3]])
    recording = record(model, {"src": x, "src_key_padding_mask": padding})
    assert list(recording) == ["layers.0", "layers.1"]
    assert_close(recording["layers.1"], model(x, src_key_padding_mask=padding)[~padding])
    assert np.bincount(recording.episodes).tolist() == [5, 2, 3]


def test_a_head_is_the_length_of_its_output_before_mixing():
    model, x = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), torch.randn(3, 5, 8)
    projected = nn.functional.linear(x, model.self_attn.in_proj_weight, model.self_attn.in_proj_bias)
    heads = nn.functional.scaled_dot_product_attention(*projected.view(3, 5, 3, 2, 4).permute(2, 0, 3, 1, 4))
    expected = heads.norm(dim=-1).transpose(1, 2).flatten(0, 1)
    assert_close(record(model, x, "self_attn:heads")["self_attn:heads"], expected)


def test_a_large_recording_moves_to_disk_and_leaves_no_file(tmp_path):
    model = shared_relu()
    spilled = record(model, X, "fc*", batch_size=4, max_memory=500, spill_directory=tmp_path)
    assert spilled == record(model, X, "fc*", batch_size=4)
    assert isinstance(spilled["fc1"].base, np.memmap)
    assert not list(tmp_path.iterdir())


def test_batches_of_any_sizes_are_all_kept_whether_or_not_their_number_is_known():
    model, batches = shared_relu(), X.split([1, 30, 2, 7])
    for given in (batches, batches[::-1], iter(batches)):
        expected = torch.cat(given if isinstance(given, tuple) else batches)
        assert_close(record(model, given, "fc1")["fc1"], model.fc1(expected))


def test_two_chunks_made_in_inference_mode_are_two_batches():
    model = shared_relu()
    with torch.inference_mode():
        chunks = X.clone().chunk(2)
    assert_close(record(model, chunks, "fc1")["fc1"], model.fc1(X))


def test_a_head_on_fewer_steps_than_its_mask_is_recorded_where_the_padding_is_known():
    class NextToken(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.head = nn.Embedding(9, 3), nn.Linear(3, 9)

        def forward(self, input_ids, attention_mask):
            return self.head(self.embed(input_ids)[:, :-1])

    model, ids = NextToken(), torch.tensor([[1, 2, 3, 4, 5], [6, 7, 8, 0, 0]])
    batch, targets = {"input_ids": ids, "attention_mask": ids > 0}, ids.where(ids > 0, -100)[:, 1:]
    scores = model(**batch)
    assert_close(record(model, {**batch, "target": targets}, "head")["head"], scores[targets > 0])
    assert_close(record(model, batch, "head", steps="first")["head"], scores[:, 0])
    on_the_left = {name: values.flip(1) for name, values in batch.items()}
    for given, steps in [({**batch, "target": ids[:, 1:]}, "all"), (batch, "mean"), (on_the_left, "first")]:
        with pytest.raises(InputError, match="another number of steps"):
            record(model, given, "head", steps=steps)


def test_a_torch_that_hides_indexing_is_refused(monkeypatch):
    monkeypatch.setattr(torch, "__version__", TorchVersion("2.3.1"))
    with pytest.raises(ImportError, match=r"needs torch 2\.4"):
        record(shared_relu(), X)


def test_a_bfloat16_model_is_recorded_as_float32():
    model = nn.Sequential(nn.Linear(3, 4)).bfloat16()
    assert_close(record(model, X)["0"], model(X.bfloat16()).float())


def test_inputs_go_to_the_models_device():
    def check(_, x):
        raise LookupError(x.device.type)

    with pytest.raises(LookupError, match="meta"):
        record(Net(check, fc=nn.Linear(3, 2, device="meta")), X)


def test_a_model_that_is_already_compiled_is_recorded():
    model = nn.Sequential(nn.Linear(3, 4), nn.ReLU()).eval()
    compiled = torch.compile(model, backend="eager")
    with torch.no_grad():
        expected = compiled(X)
    assert_close(record(compiled, [X], "1", forward=compiled)["1"], expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layers": ["fc_1"]}, "Did you mean 'fc1'"),
        ({"layers": ["unused"]}, "ran 0 times"),
        ({"layers": ["relu#3"]}, "ran 2 times"),
        ({"layers": ["fc1:heads"]}, "no attention heads"),
        ({"layers": [nn.ReLU()]}, "by name"),
        ({"steps": "all"}, "same steps"),
        ({"pool": "sum"}, "`pool` one of"),
        ({"batches": iter([])}, "empty"),
        ({"episodes": [0, 1]}, "each of the 40 rows"),
        ({"model": "net.pt"}, "not str"),
        ({"batches": (X, X.flip(0))}, "inputs and targets or two batches"),
        ({"batches": (X[:-1], X[1:])}, "inputs and targets or two batches"),
        ({"batches": torch.cat([X, X], 1).split(3, 1)}, "inputs and targets or two batches"),
        ({"batches": torch.ones(4, 20, 3).split(10, 1)}, "inputs and targets or two batches"),
        ({"batches": None}, "not None"),
        ({"batches": DataLoader(TensorDataset(X), 8, True), "episodes": Y}, "shuffles"),
        ({"model": nn.Sequential(nn.Linear(3, 5)), "batches": list(X)}, "Stack the samples"),
        ({"model": nn.Sequential(nn.Conv2d(2, 3, 1)), "batches": [torch.ones(2, 4, 4)]}, "Stack the samples"),
    ],
)
def test_a_mistake_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        record(**{"model": shared_relu(), "batches": X, **arguments})


def test_masked_steps_and_ignored_targets_are_left_out():
    model, x = Net(lambda m, x, attention_mask: m.fc(x), fc=nn.Linear(3, 2)), torch.randn(2, 3, 3)
    mask, labels = torch.tensor([[0, 1, 1], [1, 1, 0]]), torch.tensor([[1, 2, 3], [-100, 5, 6]])
    batch = {"x": x, "attention_mask": mask, "labels": labels}
    recording = record(model, batch)
    assert_close(recording["fc"], model.fc(x[[0, 0, 1], [1, 2, 1]]))
    assert recording.labels["target"].tolist() == [2, 3, 5]
    assert_close(record(model, batch, steps="first")["fc"], model.fc(x[[0, 1], [1, 0]]))
    assert_close(record(model, batch, steps="last")["fc"], model.fc(x[[0, 1], [2, 1]]))
    assert not record(model, batch, steps="mean").labels


def test_padding_is_never_taken_for_steps_after_their_number_has_changed():
    model = Net(
        lambda m, x, attention_mask: m.rnn(m.conv(x.mT).mT),
        conv=nn.Conv1d(3, 4, 2, stride=2),
        rnn=nn.GRU(4, 5, batch_first=True),
    )
    x, mask = torch.randn(2, 8, 3), torch.arange(8) < torch.tensor([[8], [4]])
    assert record(model, {"x": x, "attention_mask": torch.ones_like(mask)}, "rnn").n_samples == 8
    with pytest.raises(InputError, match="padding cannot be left out"):
        record(model, {"x": x, "attention_mask": mask}, "rnn")


def test_a_head_on_a_padded_transformer_answers_every_batch_alike():
    model = Net(
        lambda m, x, padding: m.fc(m.encoder(x, src_key_padding_mask=padding).mean(1)),
        encoder=nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1),
        fc=nn.Linear(8, 2),
    )
    batch = {"x": torch.randn(3, 5, 8), "padding": torch.arange(5) >= torch.tensor([[5], [2], [3]])}
    assert_close(record(model, [batch, batch], "fc")["fc"], model.eval()(**batch).repeat(2, 1))


def test_every_batch_of_images_is_pooled_like_the_first():
    model, x = nn.Sequential(nn.Conv2d(2, 3, 1), nn.ReLU()), torch.randn(9, 2, 3, 3)
    assert_close(record(model, x, batch_size=3)["1"], model(x).mean((2, 3)))
