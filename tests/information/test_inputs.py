import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from infoatoms.errors import InputError
from infoatoms.information import analyze, decompose, discretize, lattice

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
XOR = BITS[:, 0] ^ BITS[:, 1]


def tensor(values, **options):
    return pytest.importorskip("torch").tensor(values, **options)


def words_printed_by(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def read_only(array):
    return np.broadcast_to(array, array.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "boolean": lambda x: x.astype(bool),
    "whole floats": lambda x: x.astype(np.float32),
    "signed zeros": lambda x: np.where(x, 1000.0, np.resize([0.0, -0.0, 0.0], x.shape)),
    "negative": lambda x: (x * 255 - 128).astype(np.int8),
    "multiples of 256": lambda x: x * 256,
    "extreme": lambda x: np.where(x, np.iinfo(np.int64).max, np.iinfo(np.int64).min),
    "unsigned": lambda x: x.astype(np.uint64) + np.uint64(2**64 - 2),
    "beyond 64 bits": lambda x: (x.astype(object) + 10**30).tolist(),
    "text": lambda x: np.where(x, "on", "off"),
    "text in lists": lambda x: np.where(x, "on", "off").tolist(),
    "dates": lambda x: x.astype("datetime64[D]"),
    "column order": np.asfortranarray,
    "big-endian": lambda x: x.astype(">i8"),
    "read-only": read_only,
    "data frame": pd.DataFrame,
    "nullable": lambda x: pd.DataFrame(x, dtype="Int64"),
    "categorical": lambda x: pd.DataFrame(np.where(x, "on", "off"), dtype="category"),
    "tensor": tensor,
    "list of tensors": lambda x: list(tensor(x * 1.0, requires_grad=True)),
    "sparse": lambda x: scipy.sparse.csr_array(x.reshape(len(x), -1)),
    "sparse tensor": lambda x: tensor(x).to_sparse(),
    "tensor with gradients": lambda x: tensor(x * 1.0, requires_grad=True).bfloat16(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_symbols_gives_xor_its_bit(form):
    assert decompose(form(BITS), form(XOR)).synergy == pytest.approx(1)
    assert lattice(form(BITS), form(XOR)).atoms["{0,1}"] == pytest.approx(1)
    assert analyze(form(BITS), form(XOR), n_surrogates=1).synergy.plugin == pytest.approx(1)


def test_a_mixed_data_frame_keeps_huge_labels_apart():
    frame = pd.DataFrame({"huge": BITS[:, 0] + 2**60, "float": BITS[:, 1] * 1.0})
    assert decompose(frame, XOR).synergy == pytest.approx(1)


def test_inputs_are_left_unchanged():
    sources, target = BITS * 1000, XOR * 1000.0
    decompose(sources, target)
    decompose(sources, target, measure="gaussian")
    assert np.array_equal(sources, BITS * 1000) and np.array_equal(target, XOR * 1000)


def test_constant_data_carry_nothing():
    for sources, target in ((BITS * 0, XOR), (BITS, XOR * 0)):
        assert set(decompose(sources, target).normalised.to_dict().values()) == {0}
        assert analyze(sources, target).synergy.to_dict() == {
            "value": 0,
            "plugin": 0,
            "chance": 0,
            "p_value": 1,
        }


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sources": np.where(BITS, np.nan, 0)}, "NaN.*row 1, column 1"),
        ({"target": np.where(XOR, np.inf, 0)}, "target.*infinite"),
        ({"target": ["a", None] * 10}, "missing"),
        ({"target": ["a", np.nan] * 10}, "missing"),
        ({"target": pd.array([1, pd.NA] * 10)}, "missing"),
        ({"target": np.ma.masked_equal(XOR, 1)}, "masked"),
        ({"target": XOR[1:]}, "sources has 20 rows, target has 19"),
        ({"sources": np.empty((0, 2)), "target": []}, "no rows"),
        ({"sources": np.empty((20, 0))}, "no columns"),
        ({"sources": BITS[None]}, "shape"),
        ({"sources": [[0, 1], [0]]}, "differ in length"),
        ({"sources": {"layer": BITS}}, "one of its arrays"),
        ({"sources": BITS * 1j}, "complex"),
        ({"order": 3}, "order=3 is above the number of sources, 2"),
        ({"order": 1.5}, "order must be a whole number"),
        ({"sources": np.zeros((20, 64), int), "order": 8}, "limit.*sample_subsets"),
        ({"measure": "iproj"}, "Unknown measure.*imin"),
        ({"sources": np.tile(BITS, 2), "order": 3, "measure": "broja"}, "exactly 2"),
        ({"groups": [[0], [2]]}, "column in groups"),
        ({"groups": [[0], []]}, "no columns"),
        ({"subsets": [(0, 2)]}, "0 to 1"),
        ({"subsets": [(1, 1)]}, "twice"),
        ({"subsets": [(0, 1), (0,)]}, "equally long"),
        ({"seed": -1}, "seed"),
    ],
)
@pytest.mark.parametrize("function", [decompose, analyze])
def test_bad_input_is_refused_with_its_cause(function, changes, cause):
    with pytest.raises(InputError, match=cause):
        function(**{"sources": BITS, "target": XOR} | changes)


def test_a_measure_that_cannot_be_imported_is_refused():
    with pytest.raises(InputError, match="module:name"):
        decompose(BITS, XOR, measure="no_such_module:measure")


def test_one_source_cannot_be_decomposed():
    with pytest.raises(InputError, match=r"at least two sources.*analyze"):
        decompose(XOR, XOR)


def test_a_large_analysis_leaves_the_threads_of_torch_alone():
    pytest.importorskip("torch")
    script = (
        "import numpy as np, torch, infoatoms as ia; torch.set_num_threads(7);"
        "ia.decompose(np.random.default_rng(0).integers(4, size=(20_000, 200)), np.arange(20_000) % 2);"
        "print(torch.get_num_threads())"
    )
    assert words_printed_by(script) == ["7"]


def test_real_values_are_not_taken_as_symbols():
    with pytest.raises(InputError, match=r"non-integer.*0\.5.*discretize"):
        decompose(BITS / 2, XOR)
    assert decompose(discretize(BITS / 2, method="distinct"), XOR).synergy == pytest.approx(1)


def test_a_lattice_of_five_sources_is_refused():
    with pytest.raises(InputError, match="2 to 4 sources"):
        lattice(np.zeros((20, 5), int), XOR)


def test_importing_the_measures_loads_no_solver_or_table_library():
    script = (
        "import sys; from infoatoms.information import analyze, lattice;"
        "print(*{'pandas', 'clarabel', 'scipy.special', 'scipy.sparse', 'torch'} & set(sys.modules))"
    )
    assert words_printed_by(script) == []
