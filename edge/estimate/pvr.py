"""The picked-visual ratio: berries picked from a bush over berries detected in one side view of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.estimate.uncertain import Error, Estimate, total

ONE_BUSH_ERROR = Error(0.46, 59)
"""One pick shows no scatter of its own, so it is given that of 60 real bushes in Florida, as a share."""


@dataclass(frozen=True)
class Pvr:
    """A picked-visual ratio with its error."""

    ratio: Estimate
    covariance: float = 0.0
    """The relative covariance of the ratio with a picked bush's count, for when that bush is sampled too."""

    @classmethod
    def assumed(cls, value: float) -> "Pvr":
        return cls(Estimate(value, unmeasured=frozenset({"pvr"})))

    @classmethod
    def within(cls, value: float, least: float, most: float) -> "Pvr":
        """A ratio that may be anywhere in a range."""
        return cls(Estimate(value, unmeasured=frozenset({"pvr"}), below=value - least, above=most - value))


def pvr_from_harvests(seen: Sequence[Estimate], picked: Sequence[float], source: str = "") -> Pvr:
    """A PVR from whole blocks. Its error is their surveys', or the scatter between them if that is more."""
    all_seen = total(seen)
    ratio = sum(picked) / all_seen.value
    errors = []
    if len(seen) > 1:
        misses = (np.array(picked) - [ratio * block.value for block in seen]) / np.mean(picked)
        errors.append(Error(ratio * float(misses.std(ddof=1)) / math.sqrt(len(seen)), len(seen) - 1))
    if "sampling" not in all_seen.unmeasured:
        errors.append(
            Error(ratio * math.sqrt(all_seen.variance()) / all_seen.value, all_seen.degrees_of_freedom)
        )
    if not errors:
        return Pvr.assumed(ratio)
    return Pvr(Estimate(ratio, {("pvr", source): max(errors, key=lambda error: error.sd)}))
