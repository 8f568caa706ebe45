"""What a photo shows of a bush's canopy."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class Canopy:
    """How much foliage a bush has. Neither figure depends on the camera's distance or its pixels."""

    depth: float
    """The optical depth round its average leaf: minus the logarithm of the share of ground that shows."""
    area: float | None
    """Its area in the photo, in squares as wide as one of its berries. None if too few of those show."""


def mean_canopy(views: Sequence[Canopy | None]) -> Canopy | None:
    measured = [each for each in views if each]
    areas = [each.area for each in measured if each.area]
    return (
        Canopy(fmean(each.depth for each in measured), fmean(areas) if areas else None) if measured else None
    )
