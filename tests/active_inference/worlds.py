"""Tasks in pymdp's form, as arguments of `Model.from_pymdp`. The benchmarks use them too."""

import numpy as np

ROWS, COLUMNS = 5, 7
FIRST_CUE, SECOND_CUES, PRIZES = (2, 0), [(0, 2), (1, 3), (3, 3), (4, 2)], [(1, 5), (3, 5)]
REWARD, CHEESE, SHOCK = 3, 1, 2


def cue_chaining():
    """Epistemic chaining: one cue says where a second is, and that says which place has the cheese."""
    places = list(np.ndindex(ROWS, COLUMNS))
    n, at = len(places), places.index
    moves = np.zeros((n, n, 5))
    for action, (down, right) in enumerate([(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)]):
        for row, column in places:
            target = np.clip(row + down, 0, ROWS - 1), np.clip(column + right, 0, COLUMNS - 1)
            moves[at(target), at((row, column)), action] = 1
    first, second, reward = np.zeros((n, 4), int), np.zeros((n, 4, 2), int), np.zeros((n, 2), int)
    first[at(FIRST_CUE)] = [1, 2, 3, 4]
    for cue, place in enumerate(SECOND_CUES):
        second[at(place), cue] = [1, 2]
    reward[[at(place) for place in PRIZES]] = [[CHEESE, SHOCK], [SHOCK, CHEESE]]
    shown = [np.moveaxis(np.eye(seen.max() + 1)[seen], -1, 0) for seen in (first, second, reward)]
    return {
        "A": [np.eye(n), *shown],
        "B": [moves, np.eye(4)[..., None], np.eye(2)[..., None]],
        "C": [np.zeros(n), np.zeros(5), np.zeros(3), np.array([0.0, 2, -4])],
        "D": [np.eye(n)[0], np.ones(4) / 4, np.ones(2) / 2],
        "A_dependencies": [[0], [0, 1], [0, 1, 2], [0, 2]],
        "policy_len": 4,
    }


def random_task(
    seed=0, levels=(3, 2), actions=(2, 2), outcomes=(3, 4), dependencies=None, depth=2, spread=1.0
):
    rng = np.random.default_rng(seed)
    dependencies = dependencies or [list(range(len(levels)))] * len(outcomes)

    def columns(n, *rest):
        return np.moveaxis(rng.dirichlet(np.full(n, spread), rest), -1, 0)

    return {
        "A": [columns(n, *(levels[f] for f in used)) for n, used in zip(outcomes, dependencies, strict=True)],
        "B": [columns(n, n, u) for n, u in zip(levels, actions, strict=True)],
        "C": [rng.normal(size=n) for n in outcomes],
        "D": [columns(n) for n in levels],
        "A_dependencies": dependencies,
        "policy_len": depth,
    }
