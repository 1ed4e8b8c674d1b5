"""The result of `analyze_dynamics`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.information.data.subsets import named_subsets
from infoatoms.information.display import COPULA_NOTE, count_of_subsets
from infoatoms.information.inference.dynamics.pairs import PairEvidence
from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.inference.multiplicity import Tests
from infoatoms.information.measures.integrated import ATOMS, IntegratedDecomposition, mirrored
from infoatoms.information.measures.transitions import COPULA

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class AtomEstimate(Estimate):
    """One atom of ΦID in bits, as a mean over the pairs.

    Attributes
    ----------
    value, interval
        The atom itself, bias-corrected. It is large for slow units that never interact.
    plugin
        The uncorrected atom, which `phi_id` gives.
    chance, chance_band
        The mean, and the 2.5% and 97.5% points, of `plugin` for units that keep their own dynamics but are
        uncoupled.
    excess, excess_interval
        `plugin` less `chance`: what coupling adds to the atom, or takes from it.
    p_value
        Of the hypothesis that the excess is zero, against either side.
    bracket
        The doubt about the excess and its noise, which `compare` reads.

    Examples
    --------
    >>> from infoatoms import analyze_dynamics
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> atom = analyze_dynamics(np.column_stack((x, np.roll(x, 1) + noise)))["x->y"]
    >>> round(atom.excess, 1), atom.p_value < 0.01
    (0.5, True)
    """

    excess: float = 0.0
    excess_interval: tuple[float, float] | None = None

    @property
    def compared(self) -> float:
        return self.excess

    def to_dict(self) -> dict[str, Any]:
        """The value, plug-in, chance level, excess, p-value and any interval, as plain numbers."""
        numbers = super().to_dict()
        first = {name: numbers.pop(name) for name in ("value", "plugin", "chance")}
        return {**first, "excess": self.excess, **numbers}


@dataclass(frozen=True, eq=False, repr=False)
class Dynamics(Estimates):
    """The result of `analyze_dynamics`: an estimate of each of the 16 atoms, as `dynamics["s->s"]`.

    `significant` lists the pairs or units whose excess is not zero, with that excess as their `value`.

    Attributes
    ----------
    atoms
        The `AtomEstimate` of each atom, by its name.
    corrected, plugin, excess
        An `IntegratedDecomposition` with each pair's and each unit's bias-corrected atoms, uncorrected
        atoms, or excess over chance.
    n_samples
        The number of transitions.
    lag
        The steps between past and future.
    binning, rows
        In words, how the values were taken, and the episodes and their surrogates.
    surrogates, n_surrogates
        The kind of surrogates, and their number.
    confidence
        The level of the intervals, or None if there are none.

    Examples
    --------
    >>> from infoatoms import analyze_dynamics
    >>> x, noise, other = np.random.default_rng(0).normal(size=(3, 1000))
    >>> dynamics = analyze_dynamics(np.column_stack((x, np.roll(x, 1) + noise, other)))
    >>> dynamics.significant("x->y")["sources"].tolist()
    [(0, 1)]
    """

    atoms: dict[str, Estimate]
    corrected: IntegratedDecomposition
    plugin: IntegratedDecomposition
    excess: IntegratedDecomposition
    n_samples: int
    lag: int
    binning: str
    rows: str
    surrogates: str
    n_surrogates: int
    confidence: float | None
    _evidence: PairEvidence

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.atoms

    @property
    def measure(self) -> str:
        """Which of "mmi", "gaussian" and "plain_gaussian" was used."""
        return self.plugin.measure

    @property
    def pairs(self) -> np.ndarray:
        """The (pairs, 2) unit numbers."""
        return self.plugin.pairs

    def per_unit(self, atom: str) -> np.ndarray:
        """Each unit's mean of a corrected atom over its pairs; `excess.per_unit` gives that of the excess.

        Parameters
        ----------
        atom
            Such as "s->s". The unit is "x", and its partner "y".

        Returns
        -------
        numpy.ndarray
            (units,) bits.
        """
        return self.corrected.per_unit(atom)

    def per_pair(self, atom: str) -> "pd.DataFrame":
        """A table of one atom in every pair.

        Parameters
        ----------
        atom
            Such as "s->s".

        Returns
        -------
        pandas.DataFrame
            A row for each pair: its `sources`, the atom's `value`, `plugin`, `chance` and `excess` in bits,
            and the unadjusted `p_value`.
        """
        import pandas as pd

        plugin, tests = self.plugin.per_subset(atom), self._tests(atom)
        return pd.DataFrame(
            {
                "sources": named_subsets(self.pairs, tests.names),
                "value": self.corrected.per_subset(atom).astype(float),
                "plugin": plugin,
                "chance": plugin - tests.values,
                "excess": tests.values,
                "p_value": tests.p_values,
            }
        )

    def ranks(self) -> "pd.DataFrame":
        """Each unit's rank by "s->s" less its rank by "r->r" (Luppi et al. 2022); high is synergistic.

        Returns
        -------
        pandas.DataFrame
            A row for each unit, indexed by its name. `rank` goes by the excess over chance, of which
            `synergy` and `redundancy` are the unit's means in bits. `raw_rank`, `raw_synergy` and
            `raw_redundancy` go by the plug-in atoms, as published, and mostly follow units' own dynamics.
        """
        import pandas as pd

        frame = pd.DataFrame(index=pd.Index(self.plugin.names or range(self.plugin.n_units), name="unit"))
        for prefix, atoms in (("", self.excess), ("raw_", self.plugin)):
            synergy, redundancy = (pd.Series(atoms.per_unit(atom), frame.index) for atom in ("s->s", "r->r"))
            frame[f"{prefix}rank"] = synergy.rank().to_numpy() - redundancy.rank().to_numpy()
            frame[f"{prefix}synergy"], frame[f"{prefix}redundancy"] = synergy.array, redundancy.array
        return frame

    def plot(self, axes: Any = None) -> "Figure":
        """Draw each atom's excess against the range of the surrogates'.

        Parameters
        ----------
        axes
            Matplotlib axes to draw on. By default there is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from infoatoms.drawing import CHANCE_COLOUR, COLOURS, legend_above, make_panels

        figure, (ax,) = make_panels(axes, 1, (7.0, 3.6))
        rows, names = self.to_frame(), list(self.atoms)
        low, high = (
            np.transpose([each.chance_band for each in self.atoms.values()]) - rows["chance"].to_numpy()
        )
        ax.use_sticky_edges = False
        ax.bar(names, high - low, 0.5, low, color=CHANCE_COLOUR, label="by chance (95%)")
        ax.plot(names, rows["excess"], "o", color=COLOURS[0], label="excess")
        ax.axhline(0, color="0.5", linewidth=0.6)
        ax.set(ylabel="Beyond uncoupled units (bits)")
        ax.tick_params("x", rotation=45)
        legend_above(ax)
        return figure

    def _tests(self, quantity: str) -> Tests:
        excess = self.excess.per_subset(quantity).astype(float)
        return Tests(self.pairs, excess, self._evidence.p_values(ATOMS.index(quantity)), self.plugin.names)

    def _unit_tests(self, quantity: str, level: float) -> Tests:
        """Each unit is "x" in its own pairs, as in `per_unit`."""
        own, other = self._tests(quantity), self._tests(mirrored(quantity))
        values, p_values = np.append(own.values, other.values), np.append(own.p_values, other.p_values)
        return Tests(self.pairs.T.reshape(-1, 1), values, p_values, own.names).per_unit(level)

    def _heading(self) -> list[str]:
        return [
            f"PhiID ({self.measure}) at lag {self.lag}, in bits: {count_of_subsets(self.pairs, 'units')}, "
            f"{self.n_samples:,} transitions, {self.n_surrogates:,} {self.surrogates} surrogates",
            f"{self.binning}; {COPULA_NOTE}" if self.measure == COPULA else self.binning,
            self.rows,
            "value is the atom; p_value tests its excess over chance",
        ]
