"""Where a plot of one trait puts its marks: a strip of dots for each group, and its mean."""

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from skachene.trial.summary import Mean, Series

_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread dots evenly across a strip.
_MARGIN = 0.04


@dataclass(frozen=True)
class Strip:
    """One group. Places along the axis are in percent, and those across it from 0 to 1."""

    mean: Mean
    dots: list[tuple[float, float]]
    middle: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Plot:
    """The strips, and each tick's place and text."""

    strips: list[Strip]
    ticks: list[tuple[float, str]]


def lay_out(series: Series, trait: str) -> Plot:
    """Scale a trait so that every fruit shows. Only a very wide interval runs off the ends."""
    groups = [np.array([one.values[trait] for one in own]) for own in series.groups.values()]
    groups = [np.sort(values[np.isfinite(values)]) for values in groups]
    low, high = (pick(np.concatenate(groups)) for pick in (np.min, np.max))
    span = high - low or abs(high) or 1
    ends = [end for mean in series.means[trait] if mean.n > 1 for end in (mean.low, mean.high)]
    low, high = max(min([low, *ends]), low - span), min(max([high, *ends]), high + span)
    margin = _MARGIN * (high - low or span)
    low, high = low - margin, high + margin

    def place(values: object) -> list[float]:
        return np.round(100 * (np.asarray(values) - low) / (high - low), 1).clip(0, 100).tolist()

    strips = []
    for values, mean in zip(groups, series.means[trait], strict=True):
        across = np.round((0.5 + _GOLDEN * np.arange(len(values))) % 1, 2).tolist()
        middle, start, end = place([mean.mean, mean.low, mean.high])
        strips.append(
            Strip(mean, list(zip(place(values), across, strict=True)), middle, (start, end))
        )
    ticks = [tick for tick in MaxNLocator(5).tick_values(low, high) if low <= tick <= high]
    labels = [f"{round(tick, 12) + 0:g}" for tick in ticks]
    return Plot(strips, list(zip(place(ticks), labels, strict=True)))
