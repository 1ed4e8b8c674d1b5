"""PPO's update as Stable-Baselines3 makes it: advantages, the clipped loss, gradient clipping and Adam."""

from typing import NamedTuple

import numpy as np

from infoatoms.agents.kernels.compiling import kernel, part
from infoatoms.agents.kernels.network import Network, Workspace, backward, forward, gather
from infoatoms.compiled.elementary import clamp, exp, log, maximum
from infoatoms.compiled.lanes import LANES32, fill32, if_less, magnitude, multiply_add, square_root, total
from infoatoms.compiled.memory import at, load, store

# Rows of a table of targets, which has a column per sample. A minibatch's table adds SHARE: each
# sample's weight in a mean, which is zero in the padding.
ACTION, OLD_LOG_PROB, ADVANTAGE, RETURN, OLD_VALUE, SHARE = range(6)
# Columns of the statistics, which have a row per minibatch.
POLICY_LOSS, ENTROPY_LOSS, APPROX_KL, CLIP_FRACTION, VALUE_LOSS = range(5)


class Loss(NamedTuple):
    """PPO's options. Infinity switches off `clip_range_vf` and `kl_limit`."""

    clip_range: float
    clip_range_vf: float
    ent_coef: float
    vf_coef: float
    kl_limit: float
    max_grad_norm: float
    normalize_advantage: bool
    batch_size: int


class Adam(NamedTuple):
    learning_rate: float
    beta1: float
    beta2: float
    epsilon: float
    steps_taken: int
    mean: np.ndarray
    mean_square: np.ndarray


@kernel
def scale_rows(rows: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """Write scaled observations into the first columns of `out`."""
    for row in range(len(rows)):
        for column in range(len(scale)):
            out[row, column] = rows[row, column] * scale[column]


@kernel
def estimate_values(
    network: Network, observations: np.ndarray, order: np.ndarray, work: Workspace, values: np.ndarray
) -> None:
    """The critic's value of each padded observation listed in `order`."""
    batch, depth = work.activations.shape[1], len(network.layers)
    for start in range(0, len(order), batch):
        count = min(batch, len(order) - start)
        gather(observations, order, start, count, work)
        forward(network, network.actor_depth, depth, work)
        for sample in range(count):
            values[start + sample] = work.activations[network.layers[depth - 1].target, sample]


@kernel
def estimate_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    gamma: float,
    gae_lambda: float,
    out: np.ndarray,
) -> None:
    """Generalised advantage estimates. Arrays are (step, env); `values` and `starts` have one step more."""
    for env in range(rewards.shape[1]):
        advantage = 0.0
        for step in range(len(rewards) - 1, -1, -1):
            discount = 0.0 if starts[step + 1, env] else gamma
            td_error = rewards[step, env] + discount * values[step + 1, env] - values[step, env]
            advantage = td_error + discount * gae_lambda * advantage
            out[step, env] = advantage


@part
def _gather_targets(targets: np.ndarray, order: np.ndarray, start: int, count: int, out: np.ndarray) -> None:
    for sample in range(count):
        chosen = np.uint64(order[start + sample])
        for row in range(SHARE):
            out[row, sample] = targets[row, chosen]
    share = 1 / count
    for sample in range(out.shape[1]):
        out[SHARE, sample] = share if sample < count else 0.0


@part
def _normalize_advantages(minibatch: np.ndarray, count: int) -> None:
    batch = minibatch.shape[1]
    advantages, shares = at(minibatch, ADVANTAGE * batch), at(minibatch, SHARE * batch)
    sums, squares = fill32(0.0), fill32(0.0)
    for i in range(0, batch, LANES32):
        sums = multiply_add(load(advantages, i), load(shares, i), sums)
    mean = total(sums)
    for i in range(0, batch, LANES32):
        centred = load(advantages, i) - mean
        squares = multiply_add(centred * centred, load(shares, i), squares)
    scale = 1 / (np.sqrt(total(squares) * count / (count - 1)) + 1e-8)
    for i in range(0, batch, LANES32):
        store(advantages, i, if_less(0.0, load(shares, i), (load(advantages, i) - mean) * scale, 0.0))


@part
def _actor_loss(
    network: Network, work: Workspace, minibatch: np.ndarray, loss: Loss, stats: np.ndarray
) -> None:
    """The clipped surrogate and the entropy bonus, and their gradient for the logits."""
    head, batch = network.layers[network.actor_depth - 1], minibatch.shape[1]
    for i in range(0, batch, LANES32):
        logits = at(work.activations, head.target * batch + i)
        deltas = at(work.deltas, head.target * batch + i)
        targets = at(minibatch, i)
        action, share = load(targets, ACTION * batch), load(targets, SHARE * batch)
        peak, odds_sum, weighted, chosen = load(logits, 0), fill32(0.0), fill32(0.0), fill32(0.0)
        for a in range(1, head.outputs):
            peak = maximum(load(logits, a * batch), peak)
        for a in range(head.outputs):
            logit = load(logits, a * batch) - peak
            odds = exp(logit)
            store(deltas, a * batch, odds)
            odds_sum, weighted = odds_sum + odds, multiply_add(odds, logit, weighted)
            chosen = if_less(action, a, chosen, logit)
        log_sum, mean_logit = log(odds_sum), weighted / odds_sum

        log_ratio = chosen - log_sum - load(targets, OLD_LOG_PROB * batch)
        ratio, advantage = exp(log_ratio), load(targets, ADVANTAGE * batch) * share
        gain, clipped = advantage * ratio, advantage * clamp(ratio, 1 - loss.clip_range, 1 + loss.clip_range)
        pull = if_less(clipped, gain, 0.0, gain)
        bonus, scale = share * loss.ent_coef, 1.0 / odds_sum
        for a in range(head.outputs):
            probability = load(deltas, a * batch) * scale
            push = probability * multiply_add(bonus, load(logits, a * batch) - peak - mean_logit, pull)
            store(deltas, a * batch, push - if_less(magnitude(action - a), 0.5, pull, 0.0))

        stats[POLICY_LOSS] -= total(if_less(clipped, gain, clipped, gain))
        stats[ENTROPY_LOSS] += total((mean_logit - log_sum) * share)
        stats[APPROX_KL] += total((ratio - 1.0 - log_ratio) * share)
        stats[CLIP_FRACTION] += total(if_less(loss.clip_range, magnitude(ratio - 1.0), share, 0.0))


@part
def _critic_loss(network: Network, work: Workspace, minibatch: np.ndarray, loss: Loss) -> float:
    """The squared error of the values, and its gradient for them."""
    batch, limit = minibatch.shape[1], loss.clip_range_vf
    head = network.layers[len(network.layers) - 1].target * batch
    squares = fill32(0.0)
    for i in range(0, batch, LANES32):
        targets, value = at(minibatch, i), load(at(work.activations, head), i)
        old, share = load(targets, OLD_VALUE * batch), load(targets, SHARE * batch)
        change = magnitude(value - old)
        value = if_less(limit, change, old + clamp(value - old, -limit, limit), value)
        error = value - load(targets, RETURN * batch)
        squares = multiply_add(error * error, share, squares)
        store(at(work.deltas, head), i, if_less(limit, change, 0.0, error * share * (2 * loss.vf_coef)))
    return total(squares)


@part
def _descend(network: Network, work: Workspace, adam: Adam, step: int, max_norm: float) -> None:
    """Clip the gradient's norm, and take Adam's step number `step`."""
    size, gradient, parameters = len(work.gradient), at(work.gradient, 0), at(network.parameters, 0)
    means, mean_squares = at(adam.mean, 0), at(adam.mean_square, 0)
    squares = fill32(0.0)
    for i in range(0, size, LANES32):
        squares = multiply_add(load(gradient, i), load(gradient, i), squares)
    clip = min(max_norm / (np.sqrt(total(squares)) + 1e-6), 1.0)
    rate = adam.learning_rate / (1 - adam.beta1 ** float(step))
    correction = 1 / np.sqrt(1 - adam.beta2 ** float(step))
    for i in range(0, size, LANES32):
        g, mean = load(gradient, i) * clip, load(means, i)
        mean = multiply_add(g - mean, 1 - adam.beta1, mean)
        mean_square = multiply_add(g * g, 1 - adam.beta2, load(mean_squares, i) * adam.beta2)
        # A dead unit's moments decay for ever, and arithmetic on denormal numbers is many times slower.
        mean = if_less(magnitude(mean), 1e-25, 0.0, mean)
        mean_square = if_less(mean_square, 1e-35, 0.0, mean_square)
        store(means, i, mean)
        store(mean_squares, i, mean_square)
        spread = multiply_add(square_root(mean_square), correction, adam.epsilon)
        store(parameters, i, multiply_add(mean / spread, -rate, load(parameters, i)))


@kernel
def run_epoch(
    network: Network,
    observations: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    loss: Loss,
    adam: Adam,
    work: Workspace,
    minibatch: np.ndarray,
    stats: np.ndarray,
) -> int:
    """Pass over the samples in `order`, and return the number of steps taken before the KL limit, if any."""
    actor, depth = network.actor_depth, len(network.layers)
    first = np.int64(0)  # Not a literal, which would compile the passes twice.
    for step in range(len(stats)):
        start = step * loss.batch_size
        count = min(loss.batch_size, len(order) - start)
        gather(observations, order, start, count, work)
        _gather_targets(targets, order, start, count, minibatch)
        if loss.normalize_advantage and count > 1:
            _normalize_advantages(minibatch, count)
        forward(network, first, actor, work)
        _actor_loss(network, work, minibatch, loss, stats[step])
        backward(network, first, actor, work)
        forward(network, actor, depth, work)
        stats[step, VALUE_LOSS] = _critic_loss(network, work, minibatch, loss)
        if stats[step, APPROX_KL] > loss.kl_limit:
            return step
        backward(network, actor, depth, work)
        _descend(network, work, adam, adam.steps_taken + step + 1, loss.max_grad_norm)
    return len(stats)
