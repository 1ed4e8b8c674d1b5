"""What each piece of hand-written vector code gains: `python -m benchmarks.lanes`.

The product's own work is timed with one piece at a time replaced by the plain code that could stand in
for it. Each variant compiles in a process of its own, with an empty cache, and they take turns.
"""

import multiprocessing
import os
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from unittest.mock import patch

from benchmarks.tables import print_table, ratios

ROUNDS = 15


def plain_product(out, left, left_strides, right, shape, offsets):
    """In the order of loops that LLVM vectorises by itself."""
    rows, inner, columns = shape
    for row in range(rows):
        for column in range(columns):
            out[row * columns + column] = offsets[row]
        for k in range(inner):
            weight = left[row * left_strides[0] + k * left_strides[1]]
            for column in range(columns):
                out[row * columns + column] += weight * right[k * columns + column]


def plain_transpose(source, rows, columns, target):
    for row in range(rows):
        for column in range(columns):
            target[column * rows + row] = source[row * columns + column]


def use_plain_loops(name, function):
    from numba import njit

    compiled = njit(function, error_model="numpy", fastmath={"contract"}, _nrt=False, no_cpython_wrapper=True)
    patch(f"infoatoms.agents.kernels.{name}", compiled).start()


def use_scalar_functions():
    from numba.extending import intrinsic

    from infoatoms.compiled import elementary

    def by_library(name):
        @intrinsic
        def call(typing, value):
            return value(value), value.lowering(value.llvm_function(name))

        return lambda value: call(value)

    for name in ("exp", "log"):
        for kind in ("singles", "doubles"):
            patch.object(elementary, f"_{name}_of_{kind}", by_library(name)).start()


def use_one_lane():
    patch("infoatoms.compiled.lanes.DOUBLES.width", 1).start()
    patch("infoatoms.compiled.lanes.LANES64", 1).start()
    use_scalar_functions()


def ppo_update(width, activation):
    import torch

    from infoatoms.agents import FusedPPO

    warnings.filterwarnings("ignore", "FusedPPO uses the stock rollout")  # which is not timed
    network = {"net_arch": [width, width], "activation_fn": getattr(torch.nn, activation)}
    return FusedPPO("MlpPolicy", "CartPole-v1", policy_kwargs=network, seed=0, device="cpu").learn(1).train


def inference(time_constant):
    from benchmarks.active_inference import random_model
    from infoatoms.active_inference import simulate

    model = random_model((5, 4, 3), (2, 3, 4), time_constant=time_constant)
    return partial(simulate, model, 20, range(24), threads=1)


@cache
def warmed_up(build, *settings):
    work = build(*settings)
    work()
    return work


def cpu_seconds(*case):
    work = warmed_up(*case)
    start = time.process_time()
    work()
    return time.process_time() - start


def start_variant(cache_folder, replace):
    os.environ["NUMBA_CACHE_DIR"] = cache_folder  # before numba is imported: the product's cache stays clean
    if replace:
        replace()


def compare(cases, replacements):
    with ExitStack() as stack:
        workers = {}
        for name, replace in {"infoatoms": None, **replacements}.items():
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            pool = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), start_variant, (folder, replace)
            )
            workers[name] = stack.enter_context(pool)
        rows = []
        for title, case in cases.items():
            rounds = [
                {name: worker.submit(cpu_seconds, *case).result() for name, worker in workers.items()}
                for _ in range(ROUNDS)
            ]
            rows.append(ratios(title, {name: min(each[name] for each in rounds) for name in workers}))
        print_table(rows)


def main():
    compare(
        {
            f"PPO's update, two {activation} layers of {width}": (ppo_update, width, activation)
            for width, activation in [(10, "ReLU"), (64, "ReLU"), (64, "Tanh")]
        },
        {
            "Plain matrix product": partial(use_plain_loops, "products.multiply", plain_product),
            "Plain transposition": partial(use_plain_loops, "maths.transpose", plain_transpose),
            "Scalar exp and log": use_scalar_functions,
        },
    )
    compare(
        {f"Active inference, time constant {constant}": (inference, constant) for constant in (4, 5)},
        {"Scalar exp and log": use_scalar_functions, "One lane, and scalar exp and log": use_one_lane},
    )


if __name__ == "__main__":
    main()
