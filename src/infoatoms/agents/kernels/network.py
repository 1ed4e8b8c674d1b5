"""An actor and a critic as one flat vector, and their passes over a minibatch laid along the lanes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from infoatoms.agents.kernels.compiling import part
from infoatoms.agents.kernels.maths import activate, back_through_activation, transpose
from infoatoms.agents.kernels.products import multiply
from infoatoms.compiled.lanes import LANES32, fill32, total
from infoatoms.compiled.memory import aligned_zeros, at, load, padded, store

# `weights` and `biases` are offsets in the flat vector, where a unit's weights take `stride` numbers.
# `source` and `target` are the first rows of the layer's input and output in `Workspace.activations`.
LAYER = np.dtype(
    [(name, np.int64) for name in "inputs outputs stride weights biases source target is_hidden".split()]  # noqa: SIM905
)


class Network(NamedTuple):
    layers: np.ndarray  # The actor's, then the critic's.
    actor_depth: int
    activation: int
    parameters: np.ndarray


class Workspace(NamedTuple):
    """Scratch memory for one minibatch. Padding rows are never written, so they stay zero."""

    observations: np.ndarray  # (sample, feature)
    activations: np.ndarray  # (unit, sample)
    deltas: np.ndarray  # The loss's gradient for each entry of `activations`.
    transposed: np.ndarray
    gradient: np.ndarray
    zeros: np.ndarray


def build_network(actor_sizes: Sequence[int], critic_sizes: Sequence[int], activation: int) -> Network:
    """Lay out two perceptrons with zero weights. Each list of sizes starts with the shared input's."""
    layers, offset, row = [], 0, padded(actor_sizes[0])
    for sizes in (actor_sizes, critic_sizes):
        source = 0
        for depth, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
            biases = offset + outputs * padded(inputs)
            layers.append((inputs, outputs, padded(inputs), offset, biases, source, row, depth < len(sizes)))
            source, offset, row = row, biases + padded(outputs), row + padded(outputs)
    return Network(np.array(layers, LAYER), len(actor_sizes) - 1, activation, aligned_zeros(offset))


def build_workspace(network: Network, batch_size: int) -> Workspace:
    layers, batch = network.layers, padded(batch_size)
    rows = layers[-1]["target"] + padded(layers[-1]["outputs"])
    return Workspace(
        observations=aligned_zeros(batch, layers[0]["stride"]),
        activations=aligned_zeros(rows, batch),
        deltas=aligned_zeros(rows, batch),
        transposed=aligned_zeros(batch * layers["stride"].max()),
        gradient=aligned_zeros(len(network.parameters)),
        zeros=aligned_zeros(rows),
    )


def split(network: Network, flat: np.ndarray) -> list[np.ndarray]:
    """Views of a flat vector as each layer's (outputs, inputs) weights, followed by its biases."""
    views = []
    for inputs, outputs, stride, weights, biases, *_ in network.layers.tolist():
        views += [flat[weights:biases].reshape(outputs, stride)[:, :inputs], flat[biases : biases + outputs]]
    return views


@part
def gather(observations: np.ndarray, order: np.ndarray, start: int, count: int, work: Workspace) -> None:
    """Make rows `order[start : start + count]` of the padded observations the input of both networks."""
    batch, stride = work.observations.shape
    chosen = at(work.observations, 0)
    for sample in range(count):
        row = at(observations, order[start + sample] * stride)
        for i in range(0, stride, LANES32):
            store(chosen, sample * stride + i, load(row, i))
    transpose(chosen, batch, stride, at(work.activations, 0))


@part
def forward(network: Network, first: int, stop: int, work: Workspace) -> None:
    """Run layers `first` to `stop` on the gathered minibatch."""
    batch = work.activations.shape[1]
    for index in range(first, stop):
        layer = network.layers[index]
        inputs = at(work.activations, layer.source * batch)
        outputs = at(work.activations, layer.target * batch)
        weights, biases = at(network.parameters, layer.weights), at(network.parameters, layer.biases)
        shape = layer.outputs, layer.inputs, batch
        multiply(outputs, weights, (layer.stride, np.int64(1)), inputs, shape, biases)
        if layer.is_hidden:
            activate(network.activation, outputs, layer.outputs * batch)


@part
def backward(network: Network, first: int, stop: int, work: Workspace) -> None:
    """Carry the deltas of layer `stop - 1` back to layer `first`, filling in their part of the gradient."""
    batch, zeros = work.activations.shape[1], at(work.zeros, 0)
    for index in range(stop - 1, first - 1, -1):
        layer = network.layers[index]
        deltas = at(work.deltas, layer.target * batch)
        if layer.is_hidden:
            outputs = at(work.activations, layer.target * batch)
            back_through_activation(network.activation, outputs, deltas, layer.outputs * batch)
        for unit in range(layer.outputs):
            unit_sum = fill32(0.0)
            for i in range(0, batch, LANES32):
                unit_sum = unit_sum + load(deltas, unit * batch + i)
            at(work.gradient, layer.biases)[unit] = total(unit_sum)
        inputs = at(work.observations, 0)
        if layer.source:
            inputs = at(work.transposed, 0)
            transpose(at(work.activations, layer.source * batch), layer.stride, batch, inputs)
            below, weights = at(work.deltas, layer.source * batch), at(network.parameters, layer.weights)
            shape = layer.inputs, layer.outputs, batch
            multiply(below, weights, (np.int64(1), layer.stride), deltas, shape, zeros)  # weights transposed
        gradient = at(work.gradient, layer.weights)
        multiply(gradient, deltas, (batch, np.int64(1)), inputs, (layer.outputs, batch, layer.stride), zeros)
