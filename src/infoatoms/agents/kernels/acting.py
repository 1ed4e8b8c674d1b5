"""The actor on one observation at a time, with a layer's units along the lanes."""

from typing import NamedTuple

import numpy as np

from infoatoms.agents.kernels.compiling import part
from infoatoms.agents.kernels.maths import activate
from infoatoms.agents.kernels.network import Network, split
from infoatoms.compiled.elementary import exp
from infoatoms.compiled.lanes import LANES32, fill32, multiply_add
from infoatoms.compiled.memory import aligned_zeros, at, load, padded, store

GREEDY = -1.0


class Actor(NamedTuple):
    """Units are numbered as the rows of a network's workspace, the inputs first."""

    layers: np.ndarray
    activation: int
    outgoing: np.ndarray  # (unit, unit of the next layer)
    biases: np.ndarray
    input_scale: np.ndarray
    units: np.ndarray


def build_actor(network: Network, input_scale: np.ndarray) -> Actor:
    layers = network.layers[: network.actor_depth]
    n_units, widest = layers[-1]["target"] + padded(layers[-1]["outputs"]), padded(layers["outputs"].max())
    outgoing, biases = aligned_zeros(n_units, widest), aligned_zeros(n_units)
    views = split(network, network.parameters)
    for index, (inputs, outputs, *_, source, target, _) in enumerate(layers.tolist()):
        outgoing[source : source + inputs, :outputs] = views[2 * index].T
        biases[target : target + outputs] = views[2 * index + 1]
    return Actor(layers, network.activation, outgoing, biases, input_scale, aligned_zeros(n_units))


@part
def _run_layer(actor: Actor, index: int) -> None:
    layer, stride = actor.layers[index], actor.outgoing.shape[1]
    inputs, outputs = at(actor.units, layer.source), at(actor.units, layer.target)
    for column in range(0, layer.outputs, LANES32):
        weights = at(actor.outgoing, layer.source * stride + column)
        # Four sums, so that each need not wait for the last. Padding units have no outgoing weights.
        sum0 = load(at(actor.biases, layer.target), column)
        sum1 = sum2 = sum3 = fill32(0.0)
        for i in range(0, layer.inputs, 4):
            sum0 = multiply_add(inputs[i], load(weights, i * stride), sum0)
            sum1 = multiply_add(inputs[i + 1], load(weights, (i + 1) * stride), sum1)
            sum2 = multiply_add(inputs[i + 2], load(weights, (i + 2) * stride), sum2)
            sum3 = multiply_add(inputs[i + 3], load(weights, (i + 3) * stride), sum3)
        store(outputs, column, (sum0 + sum1) + (sum2 + sum3))
    if layer.is_hidden:
        activate(actor.activation, outputs, layer.outputs)


@part
def choose(actor: Actor, observation: np.ndarray, draw: float) -> tuple[int, float]:
    """An action and its probability. `draw` is uniform on [0, 1), or GREEDY for the likeliest action."""
    for i in range(len(observation)):
        actor.units[i] = observation[i] * actor.input_scale[i]
    for index in range(len(actor.layers)):
        _run_layer(actor, index)
    head = actor.layers[len(actor.layers) - 1]
    odds, action = at(actor.units, head.target), 0
    peak = odds[0]
    for a in range(1, head.outputs):
        action, peak = a if odds[a] > peak else action, max(odds[a], peak)
    for i in range(0, head.outputs, LANES32):
        store(odds, i, exp(load(odds, i) - peak))
    odds_sum = 0.0
    for a in range(head.outputs):
        odds_sum += odds[a]
    if draw != GREEDY:
        action, below = 0, 0.0
        for a in range(head.outputs - 1):
            below += odds[a]
            action += below <= draw * odds_sum
    return action, odds[action] / odds_sum
