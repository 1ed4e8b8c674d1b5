"""The vector arithmetic under the trainer and active inference, against NumPy."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from infoatoms.agents.kernels import products
from infoatoms.agents.kernels.maths import transpose
from infoatoms.agents.kernels.products import multiply
from infoatoms.compiled.elementary import exp, log
from infoatoms.compiled.lanes import LANES32, LANES64
from infoatoms.compiled.memory import aligned_zeros, at, load, padded, store


@numba.njit
def exp_and_log(values, exps, logs):
    for i in range(0, len(values), LANES32):
        store(at(exps, 0), i, exp(load(at(values, 0), i)))
        store(at(logs, 0), i, log(load(at(exps, 0), i)))


@numba.njit
def product_and_transpose(out, left, right, offsets, flipped):
    (rows, inner), columns = left.shape, right.shape[1]
    multiply(
        at(out, 0), at(left, 0), (inner, np.int64(1)), at(right, 0), (rows, inner, columns), at(offsets, 0)
    )
    transpose(at(out, 0), len(out), columns, at(flipped, 0))


@numba.njit
def exp_and_log_of_rows(values, exps, logs):
    for row in range(len(values)):
        store(exps, row, exp(load(values, row)))
        store(logs, row, log(load(exps, row)))


def test_exp_and_log_of_double_lanes_are_accurate_to_float64():
    values = np.linspace(-700, 700, 1000 * LANES64).reshape(-1, LANES64)
    exps, logs = np.empty_like(values), np.empty_like(values)
    exp_and_log_of_rows(values, exps, logs)
    np.testing.assert_allclose(exps, np.exp(values), rtol=1e-15)
    np.testing.assert_allclose(logs, np.log(exps), rtol=1e-15)


def test_exp_and_log_are_accurate_to_float32_and_keep_nan():
    values = np.linspace(-60, 80, 1000 * LANES32, dtype=np.float32)
    values[7] = np.nan
    exps, logs = np.empty_like(values), np.empty_like(values)
    exp_and_log(values, exps, logs)
    np.testing.assert_allclose(exps, np.exp(values.astype(float)), rtol=2e-7)
    np.testing.assert_allclose(logs, np.log(exps.astype(float)), rtol=2e-7, atol=1e-7)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4))
def test_products_of_any_shape_match_numpy_and_leave_padding_alone(rows, inner, blocks):
    rng, columns = np.random.default_rng(rows), blocks * LANES32
    left, right, offsets = (
        rng.random(shape, np.float32) for shape in [(rows, inner), (inner, columns), rows]
    )
    out, flipped = aligned_zeros(padded(rows), columns), aligned_zeros(columns, padded(rows))
    product_and_transpose(out, left, right, offsets, flipped)
    np.testing.assert_allclose(out[:rows], left @ right + offsets[:, None], rtol=1e-5)
    assert not out[rows:].any()
    np.testing.assert_array_equal(flipped, out.T)


def test_the_wide_tiles_of_avx512_give_the_same_bits_on_any_processor(monkeypatch):
    rows, inner, columns = 13, 31, 11 * LANES32  # two wide tiles, a medium one and a narrow one
    rng = np.random.default_rng(0)
    left, right, offsets = (
        rng.random(shape, np.float32) for shape in [(rows, inner), (inner, columns), rows]
    )
    results = []
    for has_avx512 in (lambda: False, lambda: True):
        monkeypatch.setattr(products, "_has_avx512", numba.njit(has_avx512))
        monkeypatch.setitem(globals(), "multiply", numba.njit(multiply.py_func))
        out, flipped = aligned_zeros(padded(rows), columns), aligned_zeros(columns, padded(rows))
        numba.njit(product_and_transpose.py_func)(out, left, right, offsets, flipped)
        results.append(out)
    np.testing.assert_allclose(results[0][:rows], left @ right + offsets[:, None], rtol=1e-5)
    np.testing.assert_array_equal(*results)
