"""Checks and times all that runs on a GPU, and exits with an error if a check fails or a target is missed.

`--device cpu --small` runs every line without a GPU. Targets are judged only on a GPU at full size.
"""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from unittest import mock

import numba
import numpy as np
import torch

import infoatoms as ia
from benchmarks import gpu_networks
from benchmarks.information import installed
from benchmarks.tables import print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms.information.data.subsets import choose_subsets
from infoatoms.information.kernels import devices, tensors
from infoatoms.information.kernels.counters import Histograms, gather_columns
from infoatoms.information.kernels.states import sort_by_class

N_SYMBOLS, N_CLASSES = 4, 10
TIMES_ONE_THREAD, TIMES_PEERS = 100, 2
BITS = 1e-6


def check_counts(device: torch.device, is_small: bool) -> None:
    """Mixed alphabets, a class of one row, rows left out, and more sources than one tile holds."""
    rng, (n_rows, n_sources) = np.random.default_rng(0), (500, 37) if is_small else (20_011, 1_061)
    sizes = rng.integers(2, 6, n_sources)
    codes = rng.integers(sizes, size=(n_rows, n_sources)).astype(np.uint8)
    rows, starts = sort_by_class(np.append(rng.geometric(0.4, n_rows - 1).clip(max=9) - 2, 8), 9)
    host = Histograms(starts, 5, gather_columns(codes, rows))
    products = tensors.Backend(device).counter(codes, 5, rows, starts)
    for groups in (np.arange(n_sources)[:, None], choose_subsets(n_sources, 2, sample_subsets=20_000)):
        np.testing.assert_array_equal(products.tables(groups), host.tables(groups))


def check_results(device: torch.device, is_small: bool) -> None:
    """Each public call on tensors against the same on arrays. Small jobs are sent too, under autocast."""
    rng, shape = np.random.default_rng(0), (400, 6) if is_small else (4_000, 48)
    reals = torch.tensor(rng.normal(size=shape) + rng.normal(size=(shape[0], 1)), device=device)
    y, few = (reals[:, 0] * reals[:, 1] > 0).long(), {"n_surrogates": 8}
    calls: dict[str, Callable] = {
        "decompose": lambda x, y, **on: ia.decompose((x > 0) * 1, y, **on).atoms,
        "sx": lambda x, y, **on: ia.decompose((x > 0) * 1, y, 2, "sx", **on).atoms,
        "gaussian": lambda x, y, **on: ia.decompose(x[:, 1:], x[:, 0], 2, "gaussian", **on).atoms,
        "analyze": lambda x, y, **on: ia.analyze(x, y, **few, **on).corrected.atoms,
        "over time": lambda x, y, **on: (
            ia.analyze_over_time(x.reshape(len(x), -1, 2), y, **few, **on).to_frame().value
        ),
        "phi_id": lambda x, y, **on: ia.phi_id((x > 0) * 1, **on).per_pair,
        "dynamics": lambda x, y, **on: ia.analyze_dynamics(x, **few, **on).corrected.per_pair,
        "interactions": lambda x, y, **on: ia.analyze_interactions(x, **few, **on).per_subset(),
        "search": lambda x, y, **on: ia.search(x, y, 2, **few, **on).columns,
    }
    on = {"device": device} if device.type == "cpu" else {}  # tensors on a GPU must choose it themselves
    for x in (reals.float(), reals.bfloat16()):
        for name, call in calls.items():
            with (
                mock.patch.multiple(devices, _FEWEST_COUNTS=0, _FEWEST_MULTIPLICATIONS=0),
                mock.patch.object(devices, "_MULTIPLICATIONS_PER_NUMBER", 0),
                mock.patch.object(tensors, "_sent", wraps=tensors._sent) as sent,
                torch.autocast(device.type),
            ):
                found = call(x, y, **on)
            assert {each.args[2] for each in sent.call_args_list} == {device}, f"{name} did not use {device}"
            expected = call(x.float().cpu().numpy(), y.cpu().numpy())
            np.testing.assert_allclose(found, expected, rtol=0, atol=BITS, err_msg=f"{name}, {x.dtype}")


def race_one_thread(device: torch.device, is_small: bool) -> None:
    """The whole of `decompose`, and then the device's own part of it."""
    rng, (n_rows, n_units) = np.random.default_rng(0), (1_000, 48) if is_small else (50_000, 4_096)
    x = rng.integers(N_SYMBOLS, size=(n_rows, n_units), dtype=np.uint8)
    y, atoms = (x[:, 0] * x[:, 1] + rng.integers(6, size=n_rows)) % N_CLASSES, {}
    tensor, pairs, backend = (
        torch.tensor(x, device=device),
        choose_subsets(n_units, 2),
        tensors.Backend(device),
    )
    by_class, logs = sort_by_class(y, N_CLASSES), np.log2(np.arange(n_rows + 1).clip(1))

    def decompose(name: str, sources: object, n_threads: int, **on: object) -> None:
        numba.set_num_threads(n_threads)
        atoms[name] = ia.decompose(sources, y, **on).atoms

    def count() -> None:
        counter = backend.counter(x, N_SYMBOLS, *by_class)
        for batch in np.array_split(pairs, 16):
            counter.ready_for(batch, logs)

    every = numba.config.NUMBA_NUM_THREADS
    contenders = {
        "one CPU thread": partial(decompose, "host", x, 1),
        f"{every} CPU threads": partial(decompose, "host", x, every),
        "the device, from an array": partial(decompose, "array", x, every, device=device),
        "the device": partial(decompose, "tensor", tensor, every, device=device),
        "its counts and their logarithms alone": count,
    }
    # Results come back to the host, which waits for the device, so the wall clock needs no synchronising.
    seconds = best_seconds(contenders, 2, time.perf_counter)
    print_table([ratios(f"All pairs of {n_units:,} units, {n_rows:,} samples", seconds, ours="the device")])
    for name in ("array", "tensor"):
        np.testing.assert_allclose(atoms[name], atoms["host"], rtol=0, atol=BITS)
    require_ratio(seconds["one CPU thread"] / seconds["the device"], TIMES_ONE_THREAD, device, is_small)


def race_peers(device: torch.device, is_small: bool) -> None:
    """The O-information of all subsets. Ours also gives chance levels and tests; the peers do not."""
    rng, multiples = np.random.default_rng(0), []
    for n_units, order in [(8, 3)] if is_small else [(200, 3), (30, 5)]:
        x = rng.normal(size=(1_000, n_units)) + rng.normal(size=(1_000, 1))
        ours = partial(ia.analyze_interactions, x, order, device=device)
        peers = {"THOI": ("thoi", partial(with_thoi, x, order, device))}
        if find_spec("hoi") and jax_device(device) is None:
            print(f"\nJAX does not see {device}, so hoi is left out")
        else:
            peers["hoi"] = "hoi", partial(with_hoi, x, order, device)
        found, calls = ours(), installed(peers)
        for name, call in calls.items():  # hoi works in single precision
            np.testing.assert_allclose(call(), found.per_subset(plugin=name == "hoi"), rtol=0, atol=1e-3)
        seconds = best_seconds({"infoatoms": ours, **calls}, 1 if is_small else 3, time.perf_counter)
        print_table([ratios(f"O-information of all subsets of {order} of {n_units} units", seconds)])
        multiples += [seconds[name] / seconds["infoatoms"] for name in calls]
    if multiples:
        require_ratio(min(multiples), TIMES_PEERS, device, is_small)


def with_thoi(x: np.ndarray, order: int, device: torch.device) -> np.ndarray:
    from thoi.measures.gaussian_copula import multi_order_measures

    return multi_order_measures(x, order, order, device=device)["o"].to_numpy() / np.log(2)


def with_hoi(x: np.ndarray, order: int, device: torch.device) -> np.ndarray:
    import jax
    from hoi.metrics import Oinfo

    with jax.default_device(jax_device(device)):
        values = Oinfo(x, verbose=False).fit(minsize=order, maxsize=order, method="gc", biascorrect=False)
    return np.asarray(values)[:, 0]


def jax_device(device: torch.device) -> object:
    import jax

    try:
        return jax.devices(device.type)[device.index or 0]
    except RuntimeError:
        return None


def require_ratio(ratio: float, target: float, device: torch.device, is_small: bool) -> None:
    is_judged = device.type == "cuda" and not is_small
    print(f"\n{ratio:.3g} times as fast; the target{'' if is_judged else ', not judged here,'} is {target}")
    assert ratio >= target or not is_judged, f"{ratio:.3g} times as fast misses the target of {target}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="sizes that take seconds on a CPU")
    options = parser.parse_args()
    try:
        device = devices.open_backend(options.device).device
    except ia.InputError as error:
        sys.exit(f"{error} Without a GPU, pass --device cpu --small.")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the card
    print(
        f"{torch.cuda.get_device_name(device) if device.type == 'cuda' else 'CPU'}, torch {torch.__version__}"
    )
    failed = []
    for check in (check_counts, check_results, *gpu_networks.CHECKS, race_one_thread, race_peers):
        try:
            check(device, options.small)
        except Exception:  # the others still run, so that one visit to a GPU shows everything
            traceback.print_exc()
            failed.append(check.__name__)
        print(f"\n{check.__name__}: {'FAILED' if check.__name__ in failed else 'passed'}", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
