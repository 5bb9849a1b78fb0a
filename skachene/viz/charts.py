"""Charts of training, and of predicted counts against true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from skachene.errors import InputError
from skachene.estimators.steps import list_steps
from skachene.viz.axes import open_axes, plain

Predictions = ArrayLike | Mapping[str, ArrayLike]


def plot_history(counter: Any, *, ax: Axes | None = None) -> Figure:
    """Plot a network's training and validation loss by epoch.

    Parameters
    ----------
    counter : fitted counter, or a Pipeline or search that ends in one
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    _, counter = list_steps(counter)[-1]
    history = getattr(counter, "history_", None)
    if not history:
        raise InputError(f"This {type(counter).__name__} has no training history to plot.")
    figure, ax = open_axes(ax, (6, 4))
    for key, label in {"train_loss": "Training", "valid_loss": "Validation"}.items():
        losses = np.array([epoch.get(key) for epoch in history], dtype=float)
        if np.isfinite(losses).any():
            ax.plot([epoch["epoch"] for epoch in history], losses, ".-", label=label)
    ax.set(xlabel="Epoch", ylabel="Loss", yscale="log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return figure


def plot_regression(
    true_counts: ArrayLike, predicted: Predictions, *, ax: Axes | None = None
) -> Figure:
    """Plot predicted counts against true ones, with each method's least-squares line.

    Parameters
    ----------
    true_counts : array of shape (n_samples,)
    predicted : array of shape (n_samples,), or a dict of them by method
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    true, methods = _check_counts(true_counts, predicted)
    figure, ax = open_axes(ax, (5.5, 5.5))
    for name, counts in methods.items():
        label = f"MAE {np.abs(counts - true).mean():.1f}"
        dots = ax.plot(true, counts, "o", markersize=4.5, alpha=0.7, markeredgewidth=0)[0]
        if np.ptp(true) and np.ptp(counts):
            slope, offset = np.polyfit(true, counts, 1)
            ends = np.array([true.min(), true.max()])
            ax.plot(ends, slope * ends + offset, color=dots.get_color(), linewidth=1.3)
            label += f", slope {slope:.2f}, R² {np.corrcoef(true, counts)[0, 1] ** 2:.3f}"
        dots.set_label(f"{name}: {label}" if name else label)
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(limits, limits, color="0.55", linestyle="--", linewidth=1, zorder=0)
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel="True count", ylabel="Predicted count")
    ax.legend(frameon=False, loc="upper left", fontsize="small")
    return figure


def plot_errors(
    true_counts: ArrayLike, predicted: Predictions, *, ax: Axes | None = None
) -> Figure:
    """Plot the distribution of each method's errors: one dot a sample, over a box of quartiles.

    The parameters are those of :func:`plot_regression`, and the methods keep their colours.
    """
    true, methods = _check_counts(true_counts, predicted)
    figure, ax = open_axes(ax, (6, 1.6 + 0.55 * len(methods)))
    errors = [counts - true for counts in methods.values()]
    # Spread out, so that equal errors do not hide each other.
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(true))
    for row, error in enumerate(errors):
        ax.plot(error, row + jitter, "o", markersize=4, alpha=0.55, markeredgewidth=0)
    ax.boxplot(
        errors,
        positions=range(len(errors)),
        tick_labels=list(methods),
        orientation="horizontal",
        widths=0.6,
        showfliers=False,
        medianprops={"color": "black", "linewidth": 1.5},
    )
    ax.axvline(0, color="0.55", linestyle="--", linewidth=1, zorder=0)
    ax.set(xlabel="Predicted count − true count", ylim=(len(errors) - 0.5, -0.5))
    return figure


def _check_counts(
    true_counts: ArrayLike, predicted: Predictions
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    true = np.asarray(true_counts, dtype=float)
    named = predicted if isinstance(predicted, Mapping) else {"": predicted}
    methods = {plain(name): np.asarray(counts, dtype=float) for name, counts in named.items()}
    for name, counts in methods.items():
        if true.ndim != 1 or counts.shape != true.shape or not true.size:
            raise InputError(
                f"Expected one true and one predicted count a sample{name and f' for {name}'}, "
                f"got shapes {true.shape} and {counts.shape}."
            )
        if not np.isfinite(true + counts).all():
            raise InputError(
                f"The count of sample {np.isfinite(true + counts).argmin()} is missing."
            )
    return true, methods
