"""The torch back end, on CPU tensors, against the numba kernels."""

import pickle
import subprocess
import sys
from itertools import permutations
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import infoatoms.information as ia
from infoatoms.errors import InputError
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.kernels import devices, tensors
from infoatoms.information.kernels.counters import Histograms, gather_columns
from infoatoms.information.kernels.dispatch import counted_atoms, counted_information
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.states import sort_by_class

RNG = np.random.default_rng(0)
REALS = RNG.normal(size=(300, 6)) + RNG.normal(size=(300, 1))
BITS = (REALS > 0).astype(np.int64)
LABELS = BITS[:, 0] ^ BITS[:, 1]
FEW = {"n_surrogates": 4}
CALLS = {
    "decompose": lambda **on: ia.decompose(BITS, LABELS, **on).atoms,
    "lattice measures": lambda **on: ia.decompose_measures(BITS, LABELS, 2, ["sx"], **on)["sx"].atoms,
    "gaussian": lambda **on: ia.decompose(REALS[:, 1:], REALS[:, 0], 3, "gaussian", **on).atoms,
    "analyze": lambda **on: ia.analyze(REALS, LABELS, given=BITS[:, 5], **FEW, **on).corrected.atoms,
    "over time": lambda **on: (
        ia.analyze_over_time(BITS.reshape(-1, 3, 2), LABELS, **FEW, **on).to_frame().value.to_numpy()
    ),
    "phi_id": lambda **on: ia.phi_id(BITS, **on).per_pair,
    "dynamics": lambda **on: ia.analyze_dynamics(REALS, **FEW, **on).corrected.per_pair,
    "interactions": lambda **on: ia.analyze_interactions(BITS, **FEW, **on).per_subset(),
    "search": lambda **on: ia.search(BITS, LABELS, 2, **FEW, **on).columns,
}


@pytest.fixture
def sent():
    with mock.patch.object(tensors, "_sent", wraps=tensors._sent) as spy:
        yield spy


@pytest.fixture(scope="module", autouse=True)
def under_the_rules_of_cuda():
    """The CPU's product takes any shapes and layout, which would hide a fault until it met a GPU."""
    multiply = torch._int_mm

    def checked(left, right):
        assert left.dtype == right.dtype == torch.int8
        assert len(left) > 16 and left.shape[1] % 16 == right.shape[1] % 16 == 0 < left.shape[1]
        assert left.is_contiguous() and right.T.is_contiguous()
        return multiply(left, right)

    with mock.patch.object(torch, "_int_mm", checked):
        yield


@st.composite
def awkward_counts(draw):
    """Mixed alphabets, uneven and empty classes, rows left out, and pairs in any order and with repeats."""
    rng, n_rows = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 300))
    sizes = rng.integers(1, draw(st.integers(2, 7)), draw(st.sampled_from([2, 3, 31, 33, 70])))
    classes = rng.geometric(draw(st.sampled_from([0.4, 0.9])), n_rows) % 6
    classes[1:][rng.random(n_rows - 1) < draw(st.sampled_from([0, 0.5]))] = -1
    pairs = rng.choice(list(permutations(range(len(sizes)), 2)), draw(st.integers(1, 300)))
    return Symbols(rng.integers(sizes, size=(n_rows, len(sizes))).astype(np.uint8), sizes), classes, pairs


@given(awkward_counts(), st.sampled_from([1, 1 << 24]), st.booleans())
def test_products_give_the_counts_and_atoms_of_the_kernels(case, tile, unbiased):
    (sources, classes, pairs), backend = case, devices.open_backend("cpu")
    (rows, starts), radix = sort_by_class(classes, 6), int(sources.sizes.max())
    host, logs = Histograms(starts, radix, gather_columns(sources.codes, rows)), count_logs(300, unbiased)
    with mock.patch.multiple(tensors, _COUNTS_PER_TILE=64 * tile, _ONE_HOT_BYTES=tile):
        products = backend.counter(sources.codes, radix, rows, starts)
        for groups in (pairs, np.arange(len(sources.sizes))[:, None]):
            np.testing.assert_array_equal(products.tables(groups), host.tables(groups), strict=True)
        for result in (counted_atoms, counted_information):
            np.testing.assert_allclose(result(products, pairs, logs), result(host, pairs, logs), atol=1e-10)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 200))
def test_inner_products_keep_double_precision_in_any_chunks(n_first, n_second, chunk):
    first, second = np.split(np.random.default_rng(chunk).normal(size=(n_first + n_second, 20)), [n_first])
    with mock.patch.object(tensors, "_NUMBERS_PER_CHUNK", chunk), torch.autocast("cpu"):
        for other in (first, second[::-1]):
            found = devices.open_backend("cpu").inner_products(first, other)
            np.testing.assert_allclose(found, first @ other.T, rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", CALLS)
def test_a_device_is_used_for_the_call_alone_and_changes_no_result(name, sent):
    found = CALLS[name](device=torch.device("cpu"))
    assert sent.called
    sent.reset_mock()
    np.testing.assert_allclose(found, CALLS[name](), rtol=0, atol=1e-6)
    assert not sent.called


@pytest.mark.parametrize("name", CALLS)
def test_a_missing_gpu_is_an_input_error(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="needs a CUDA GPU"):
        CALLS[name](device="cuda")


def test_other_devices_that_cannot_be_used_are_input_errors(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for device, advice in (("cuda:1", "finds 1 GPU"), ("gpu", "'cpu' or None"), ("mps", "'cpu' or None")):
        with pytest.raises(InputError, match=advice):
            ia.decompose(BITS, LABELS, device=device)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="needs PyTorch"):
        ia.decompose(BITS, LABELS, device="cuda")


def test_tensors_on_a_gpu_choose_the_device(sent):
    class AsIfOnGpu(torch.Tensor):
        is_cuda = True

    ia.decompose(torch.tensor(BITS), LABELS)
    assert not sent.called
    ia.decompose(BITS, target=torch.tensor(LABELS).as_subclass(AsIfOnGpu))
    assert sent.called


def test_a_gpu_is_spared_small_and_scattered_jobs(sent, monkeypatch):
    def is_sent(*arguments, **options):
        sent.reset_mock()
        ia.decompose(*arguments, device="cpu", **options)
        return sent.called

    monkeypatch.setattr(tensors.Backend, "is_gpu", True)
    reals = np.random.default_rng(0).normal(size=(2000, 200))
    wide = reals > 0
    assert is_sent(wide[:, 1:], wide[:, 0]) and is_sent(reals[:, 1:], reals[:, 0], 2, "gaussian")
    assert not is_sent(BITS, LABELS) and not is_sent(REALS[:, 1:], REALS[:, 0], 2, "gaussian")
    monkeypatch.setattr(devices, "_FEWEST_COUNTS", 0)
    assert not is_sent(wide[:, 1:], wide[:, 0], sample_subsets=200)


def test_symbols_travel_once_and_those_on_the_device_never(sent):
    def n_journeys(sources):
        sent.reset_mock()
        ia.analyze(sources=sources, target=LABELS, device="cpu", **FEW)
        return sum(call.args[0].shape == BITS.shape for call in sent.call_args_list)

    assert (n_journeys(BITS), n_journeys(torch.tensor(BITS))) == (1, 0)


def test_the_device_forgets_symbols_that_the_host_has_dropped():
    backend, rows = devices.open_backend("cpu"), np.arange(len(BITS))
    for _ in range(3):
        backend.counter(BITS.astype(np.uint32), 2, rows, np.array([0, len(rows)]))
    assert len(backend._copies) == 1


def test_labels_too_large_for_a_byte_stay_apart():
    for scale in (256, -256):
        assert ia.decompose(torch.tensor(BITS[:, :2] * scale), LABELS, device="cpu").synergy > 0.8


def test_bfloat16_gives_the_result_of_its_values_which_holds_no_tensor():
    values = torch.tensor(REALS, requires_grad=True).bfloat16()
    stored = pickle.dumps(ia.analyze(values, torch.tensor(LABELS), device="cpu", **FEW))
    expected = ia.analyze(values.detach().double().numpy(), LABELS, **FEW)
    np.testing.assert_allclose(pickle.loads(stored).corrected.atoms, expected.corrected.atoms, atol=1e-6)
    assert b"torch" not in stored


def test_arrays_without_a_device_import_no_torch():
    code = (
        "import sys, infoatoms; infoatoms.decompose([[0, 0], [0, 1]], [0, 1]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
