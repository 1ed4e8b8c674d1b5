"""The maximum of a log likelihood over the unit cube, and its profile intervals, by SciPy's optimisers."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special, stats

_STEP = 1e-6  # of finite differences
_SLACK = 0.01  # in standard deviations, by which a solver's answer may overshoot an interval's end
_STRIDES = (0.05, 0.1, 0.2)  # along a profile; the last is repeated
_FINE, _ROUGH = {"ftol": 1e-4, "maxiter": 15}, {"ftol": 1e-2, "maxiter": 6}  # for parameters, and for terms
_BETTER = 0.01  # nats, by which a point must beat the maximum for the search to start over from it

Batched = Callable[[np.ndarray], np.ndarray]  # from (point, parameter) to (point, ...)


class _Remembered:
    """A batched function on the cube, and all that it has given."""

    def __init__(self, evaluate: Batched) -> None:
        self._evaluate = evaluate
        self.tried: dict[tuple[float, ...], Any] = {}

    def __call__(self, points: np.ndarray) -> np.ndarray:
        keys = [tuple(point) for point in points.clip(0, 1).tolist()]
        if new := [key for key in dict.fromkeys(keys) if key not in self.tried]:
            self.tried.update(zip(new, self._evaluate(np.array(new)), strict=True))
        return np.array([self.tried[key] for key in keys])

    def slope(self, point: np.ndarray, axes: np.ndarray | bool = True) -> tuple[Any, np.ndarray]:
        """The value and the gradient, from one batch. It is taken to be 0 off the `axes`."""
        steps = np.where(point > 0.5, -_STEP, _STEP)
        values = self(np.vstack([point, point + np.diag(steps * axes)]))
        return values[0], (values[1:] - values[0]).T / steps


class Search:
    """Every point that any solver tries is kept, and the answers are read from those.

    A solver that stumbles where pruning makes the likelihood jump therefore loses nothing that was found.
    A point is *accepted* if a likelihood-ratio test at `level` does not reject it.
    """

    def __init__(self, log_likelihoods: Batched, size: int, level: float) -> None:
        self._heights, self.size = _Remembered(log_likelihoods), size
        self._reach = float(special.ndtri((1 + level) / 2))
        self._cube = [(0.0, 1.0)] * size
        self._ridges: list[np.ndarray] = []  # accepted points on the profiles

    @property
    def best(self) -> np.ndarray:
        return np.array(max(self._heights.tried, key=self._heights.tried.__getitem__))

    @property
    def maximum(self) -> float:
        return float(max(self._heights.tried.values()))

    def maximise(self, starts: int) -> None:
        """Scan the cube, which is flat wherever choices are certain, then climb from the best points."""
        if not self.size:
            self._heights(np.empty((1, 0)))
            return
        doublings = max(min(self.size + 2, 8), math.ceil(math.log2(4 * starts)))
        points = stats.qmc.Sobol(self.size, scramble=False).random_base2(doublings) + 0.5 ** (doublings + 1)
        for start in points[np.argsort(-self._heights(points), kind="stable")[:starts]]:
            self._climb(start, self._cube, tolerance=1e-5)
        # Where the whole scan was flat, a narrow peak may lie between it and a bound.
        top, axes = self.maximum, np.eye(self.size, dtype=bool)
        faces = np.vstack([np.where(axes, bound, self.best) for bound in (0.0, 1.0)])
        if self._heights(faces).max() > top + _BETTER:
            self._climb(self.best, self._cube, tolerance=1e-5)

    def interval_ends(self) -> np.ndarray:
        """(parameter, low or high, parameter): the accepted points that are extreme in each parameter."""
        directions = [sign * axis for axis in np.eye(self.size) for sign in (-1, 1)]
        for _ in range(3):
            top = self.maximum
            for direction in directions:
                at_bound = self._furthest(direction, top) @ direction == direction.max(initial=0)
                if self.size > 1 and not at_bound:
                    self._follow_profile(direction, top)
                self._push(direction, top)
            if self.maximum < top + _BETTER:
                break
            self._climb(self.best, self._cube, tolerance=1e-5)
        ends = [self._furthest(direction, self.maximum, _SLACK) for direction in directions]
        return np.reshape(ends, (self.size, 2, self.size))

    def ranges(self, quantities: Batched, ends: np.ndarray) -> np.ndarray:
        """(low or high, quantity): the profile intervals of functions of the parameters."""
        measure, top, starts = _Remembered(quantities), self.maximum, np.vstack([*ends, *self._ridges])
        values = measure(np.vstack([self.best, starts]))[1:]

        def weighted(weights: np.ndarray, point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = measure.slope(point)
            return weights @ value, weights @ gradient

        scaled = np.diag(1 / np.maximum(np.ptp(values, axis=0), 1e-3))
        for weights in (*scaled, *-scaled):
            start = starts[np.argmin(values @ weights)]
            measure(
                self._minimise_if_accepted(functools.partial(weighted, weights), start, top, _ROUGH)[None]
            )
        points = np.array(list(measure.tried))
        found = measure(points)[self._margin(self._heights(points), top) > -_SLACK]
        return np.array([found.min(axis=0), found.max(axis=0)])

    def _climb(self, start: np.ndarray, bounds: list[tuple[float, float]], tolerance: float) -> np.ndarray:
        free = np.array([low < high for low, high in bounds])
        # The solver's first step is as long as the gradient, so that is scaled to a tenth of the cube.
        first, steepest = self._heights.slope(start, free)
        scale = 1 / max(10 * float(np.linalg.norm(steepest)), 1.0)

        def depth(point: np.ndarray) -> tuple[float, np.ndarray]:
            height, gradient = self._heights.slope(point, free)
            return scale * (first - height), -scale * gradient

        options = {"ftol": tolerance * scale, "gtol": math.sqrt(tolerance) * scale, "maxfun": 100, "maxls": 8}
        return optimize.minimize(depth, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x

    def _follow_profile(self, direction: np.ndarray, top: float) -> None:
        """Stride along one axis while accepted, refitting the others: a ridge may be thin and bent."""
        i, point, heading = np.abs(direction).argmax(), self.best, direction
        for stride in itertools.chain(_STRIDES, itertools.repeat(_STRIDES[-1])):
            if point[i] == (direction[i] > 0):
                return
            guess = (point + stride * heading).clip(0, 1)
            if self._heights(guess[None])[0] < top - _BETTER:
                bounds = [(guess[i], guess[i]) if k == i else (0.0, 1.0) for k in range(self.size)]
                guess = self._climb(guess, bounds, tolerance=1e-2)
            if self._margin(self._heights(guess[None])[0], top) < 0:
                return
            point, heading = guess, (guess - point) / abs(guess[i] - point[i])
            self._ridges.append(point)

    def _margin(self, height: Any, top: float) -> Any:
        """How far inside the accepted points, in standard deviations, which makes it nearly linear."""
        return self._reach - np.sqrt(2 * np.maximum(top - height, 1e-6))

    def _furthest(self, direction: np.ndarray, top: float, slack: float = 0.0) -> np.ndarray:
        points, heights = np.array(list(self._heights.tried)), np.array(list(self._heights.tried.values()))
        accepted = points[(self._margin(heights, top) > -slack) | (heights >= top)]
        return accepted[np.argmax(accepted @ direction)]

    def _push(self, direction: np.ndarray, top: float) -> None:
        """Go along one axis to the edge of the accepted points, then along that edge as far as it leads."""
        start = self._furthest(direction, top)
        way = np.where(direction == 0, 0, (direction > 0) - start)

        def along(share: float) -> float:
            return self._margin(self._heights((start + share * way)[None])[0], top)

        if along(1) < 0 < along(0):
            edge = start + optimize.brentq(along, 0, 1, xtol=1e-9, rtol=1e-3) * way
            if self.size > 1:
                self._minimise_if_accepted(lambda x: (-direction @ x, -direction), edge, top, _FINE)

    def _minimise_if_accepted(
        self, cost: Callable[..., Any], start: np.ndarray, top: float, options: dict[str, float]
    ) -> np.ndarray:
        def margin(point: np.ndarray) -> float:
            return self._margin(self._heights.slope(point)[0], top)

        def gradient(point: np.ndarray) -> np.ndarray:
            return self._heights.slope(point)[1] / (self._reach - margin(point))

        edge = {"type": "ineq", "fun": margin, "jac": gradient}
        end = optimize.minimize(
            cost, start, jac=True, method="SLSQP", bounds=self._cube, constraints=edge, options=options
        ).x
        if margin(end) < -_SLACK:  # the solver closes in from outside
            end = self.best + (end - self.best) * self._reach / (self._reach - margin(end))
            self._heights(end[None])
        return end
