"""A logic gate whose inputs are shown one after the other, and are gone when the answer is due."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from infoatoms.errors import InputError

CUE, GO = 0, 1  # the columns of an observation
CUE_LIMIT = 5.0


class DelayedCueEnv(gymnasium.Env):
    """Each bit is shown for one step as -1 or +1, then `delay` blank steps pass. Last comes the go signal.

    The cue channel carries Gaussian `noise` at every step. Only the action at the go signal counts: it
    earns +1 if it is the gate's output and -1 if not. That observation says nothing of the bits, so a
    policy without memory can do no better than always to give the commonest output.

    Examples
    --------
    >>> env = DelayedCueEnv([0, 1, 1, 0], delay=1, noise=0)
    >>> first, _ = env.reset(options={"pattern": 0b10})
    >>> [first.tolist()] + [env.step(0)[0].tolist() for _ in range(4)]
    [[1.0, 0.0], [0.0, 0.0], [-1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]
    >>> env.step(1)[1:3]
    (1.0, True)
    """

    def __init__(self, gate: Sequence[int] = (0, 1, 1, 0), delay: int = 1, noise: float = 0.25) -> None:
        self.n_bits = len(gate).bit_length() - 1
        if self.n_bits < 1 or len(gate) != 2**self.n_bits or min(gate) < 0:
            raise InputError(f"A gate lists an output from 0 up for each of 2, 4, 8... patterns, not {gate}.")
        if delay < 0 or noise < 0:
            raise InputError(f"`delay` and `noise` cannot be negative, but are {delay} and {noise}.")
        self.gate, self.delay, self.noise = tuple(gate), delay, noise
        self.n_steps = self.n_bits * (delay + 1) + 1
        self.action_space = gymnasium.spaces.Discrete(max(2, max(gate) + 1))
        self.observation_space = gymnasium.spaces.Box(-CUE_LIMIT, CUE_LIMIT, (2,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Draw the bits, unless `options={"pattern": row of the truth table}` gives them."""
        super().reset(seed=seed)
        pattern = options["pattern"] if options else int(self.np_random.integers(len(self.gate)))
        cues = self.np_random.normal(0, self.noise, self.n_steps)
        cues[: -1 : self.delay + 1] += [2 * int(bit) - 1 for bit in f"{pattern:0{self.n_bits}b}"]
        self._observations = np.zeros((self.n_steps + 1, 2), np.float32)
        self._observations[:-1, CUE] = cues.clip(-CUE_LIMIT, CUE_LIMIT)
        self._observations[-2, GO] = 1
        self._answer, self._time = self.gate[pattern], 0
        return self._observations[0], {"pattern": pattern, "answer": self._answer}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._time += 1
        if self._time < self.n_steps:
            return self._observations[self._time], 0.0, False, False, {}
        is_right = int(action) == self._answer
        return (
            self._observations[self._time],
            1.0 if is_right else -1.0,
            True,
            False,
            {"is_success": is_right},
        )
