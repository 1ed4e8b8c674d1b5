"""One trial of the scheme in plain NumPy and in the log domain, as a second opinion on the kernels."""

import functools

import numpy as np
from scipy.special import softmax

DELTA = np.exp(-16)


def ln(values):
    return np.log(values + 1e-16)


def normalised(weights):
    weights = np.where(weights.sum(axis=0) > 0, weights, 1.0)
    return weights / weights.sum(axis=0)


def outer(vectors):
    return functools.reduce(np.multiply.outer, vectors)


def novelty(counts):
    return 0.5 * (1 / (counts + 1e-16) - 1 / (counts + 1e-16).sum(axis=0))


class PlainTrial:
    """Inference given a trial's (epoch, modality) outcomes. `x[policy][epoch][factor]` are the beliefs."""

    def __init__(self, model, outcomes):
        self.model, self.settings, self.epochs = model, model.settings, model.n_epochs
        self.a = [normalised(array) for array in model.likelihood_counts or model.likelihood]
        self.b = model.transition_counts or model.transitions
        self.d = [normalised(array) for array in model.initial_counts or model.initial_states]
        self.seen = [np.prod([a[o] for a, o in zip(self.a, row, strict=True)], axis=0) for row in outcomes]
        flat = [np.full(n, 1 / n) for n in model.n_levels]
        self.x = [[self.d] + [flat] * (self.epochs - 1) for _ in model.policy_prior]
        self.F, self.G, self.R = np.zeros((3, self.epochs, len(self.x)))
        self.rate, self.w = self.settings.precision_rate, []
        live = np.arange(len(self.x))
        for t in range(self.epochs):
            reset = self.settings.belief_reset
            self.x = [[[softmax(ln(q) / reset) for q in epoch] for epoch in policy] for policy in self.x]
            for k in live:
                self.F[t, k], self.G[t, k] = self.perceive(t, k), self.value(t, k)
            self.select(t, live)
            live = np.flatnonzero(self.R[t] > self.R[t].max() * np.exp(-self.settings.pruning_window))

    def prior(self, k, j, f):
        if j == 0:
            return self.d[f]
        return normalised(self.b[f][..., self.model.policies[j - 1, k, f]]) @ self.x[k][j - 1][f]

    def visit(self, t, k, j, f):
        x, n = self.x[k], len(self.d)
        q, others = x[j][f], [np.ones_like(q) if h == f else q for h, q in enumerate(x[j])]
        seen = ln(np.moveaxis(self.seen[j] * outer(others), f, 0).reshape(len(q), -1).sum(axis=1)) * (j <= t)
        error = ln(self.prior(k, j, f)) + seen - ln(q)
        if j < self.epochs - 1:
            error += (
                ln(normalised(self.b[f][..., self.model.policies[j, k, f]].T) @ x[j + 1][f]) + seen - ln(q)
            )
        x[j][f] = softmax(ln(q) + error / self.settings.time_constant)
        return q @ error / 2 - (0 < j < self.epochs - 1) * (n - 1) / n * (q @ seen)

    def perceive(self, t, k):
        scores = []
        for i in range(16):
            if i in (2, 3) and scores[-1] - scores[-2] <= np.exp(-8):
                scores.append(scores[-1])
            else:
                scores.append(sum(self.visit(t, k, j, f) for j, f in np.ndindex(self.epochs, len(self.d))))
        return scores[-1]

    def value(self, t, k):
        model = self.model
        total = sum(novelty(d) @ q for d, q in zip(model.initial_counts or (), self.x[k][0], strict=False))
        flat = [a.reshape(len(a), -1) for a in self.a]
        joint = functools.reduce(lambda p, a: (p[:, None] * a).reshape(-1, a.shape[1]), flat)
        for j in range(t, self.epochs):
            q = outer(self.x[k][j]).ravel()
            kept = q * (q > DELTA)
            total += (joint * np.log(joint + DELTA) @ kept).sum() - (joint @ kept) @ np.log(
                joint @ kept + DELTA
            )
            for g, a in enumerate(flat):
                total += (a @ q) @ ln(softmax(model.preferences[g][:, j]))
                if model.likelihood_counts:
                    counts = model.likelihood_counts[g].reshape(a.shape)
                    total += (a @ q) @ (novelty(counts) * (counts > 0)) @ q
        return total

    def select(self, t, live):
        habit, f, g = ln(normalised(self.model.policy_prior))[live], self.F[t, live], self.G[t, live]
        for _ in range(16):
            prior, self.R[t, live] = softmax(habit + g / self.rate), softmax(habit + g / self.rate + f)
            self.rate -= (self.rate - self.settings.precision_rate + (self.R[t, live] - prior) @ g) / 2
        self.w.append(1 / self.rate)
