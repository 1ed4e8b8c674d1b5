"""ΦID of all pairs of 1,024 units against omegaid, warm and on one thread.

omegaid takes a pair at a time, so its time is extrapolated from a few.
"""

import numba
import numpy as np
from scipy.signal import lfilter

from benchmarks.tables import print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms import analyze_dynamics, phi_id
from infoatoms.information.measures.integrated import ATOMS

N_UNITS, N_STEPS, PEER_PAIRS = 1024, 1000, 200


def omegaid_seconds(states: np.ndarray, kind: str, measure: str) -> dict[str, float]:
    """Its time for all pairs, once its atoms are seen to be ours; nothing if it is not installed."""
    try:
        from omegaid.core import calc_phiid_multivariate
    except ImportError:
        print("\nomegaid is not installed.")
        return {}
    pairs = [(0, other) for other in range(1, PEER_PAIRS + 1)]
    series = [np.ascontiguousarray(states[:, pair].T, float) for pair in pairs]

    def theirs() -> list[list[float]]:
        local = (calc_phiid_multivariate(each, each, 1, kind)[0] for each in series)
        return [[atoms[name.replace("->", "t")].mean() for name in ATOMS] for atoms in local]

    in_bits = np.array(theirs()) / (np.log(2) if kind == "gaussian" else 1)  # its Gaussian atoms are in nats
    difference = np.abs(phi_id(states, measure=measure, subsets=pairs).per_pair - in_bits).max()
    print(f"\nThe largest difference from omegaid's {kind} atoms is {difference:.1e} bits.")
    if not difference < 1e-6:
        raise SystemExit("The atoms differ, so the times cannot be compared.")
    seconds = best_seconds({"omegaid": theirs}, rounds=3)["omegaid"]
    return {"omegaid": seconds * N_UNITS * (N_UNITS - 1) / 2 / PEER_PAIRS}


def main() -> None:
    numba.set_num_threads(1)
    states = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(N_STEPS, N_UNITS)), axis=0)
    bits = states > 0
    gaussian_peer = omegaid_seconds(states, "gaussian", "plain_gaussian")
    bits_peer = omegaid_seconds(bits, "discrete", "mmi")
    races = {
        "`phi_id`, Gaussian": (lambda: phi_id(states, measure="gaussian"), gaussian_peer, 1000),
        "`phi_id`, bits": (lambda: phi_id(bits), bits_peer, 2),
        "`analyze_dynamics`, Gaussian, with its null": (lambda: analyze_dynamics(states), gaussian_peer, 20),
    }
    rows = [
        ratios(work, best_seconds({"infoatoms": call}, rounds=2) | peer, {"omegaid": target})
        for work, (call, peer, target) in races.items()
    ]
    print_table(rows, "dynamics")


if __name__ == "__main__":
    main()
