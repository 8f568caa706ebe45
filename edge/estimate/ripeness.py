"""The share of a crop that is ripe, from the share that looks so and from picks that were sorted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.estimate.uncertain import WELL_KNOWN_DEGREES, Error, Estimate

TELLING_SHARES = (0.05, 0.95)
"""With fewer ripe berries than this, or fewer unripe, their share says little of how well they show."""
SEEN_BIAS_SD = 0.38
"""The error in the log-odds of ripe with no sorted picks: the bias that 60 real bushes had."""
ONE_BUSH_SD = 0.8
"""The scatter of one of those bushes about that bias."""
TRANSFER_SD = 0.15
"""How much the correction is taken to differ on another block or date."""


@dataclass(frozen=True)
class RipeCorrection:
    """Ripe and unripe berries each have their own PVR, which multiplies the odds of ripe by one factor."""

    odds_factor: float = 1.0
    error: Error = Error(SEEN_BIAS_SD, WELL_KNOWN_DEGREES)  # noqa: RUF009
    """Of its logarithm."""

    @classmethod
    def of_picks(
        cls, seen_shares: Sequence[float], ripe: Sequence[float], picked: Sequence[float]
    ) -> "RipeCorrection":
        """For each bush: the share that looked ripe, the ripe berries picked, and all that were picked."""
        berries = np.asarray(picked, float)
        # Weighted by what the bushes held, so that one which hides much counts as it does in the crop.
        ripe_by_eye, ripe_by_hand = berries * seen_shares, np.asarray(ripe, float)
        shares = np.array([ripe_by_eye.sum(), ripe_by_hand.sum()]) / berries.sum()
        by_eye, by_hand = telling = shares.clip(*TELLING_SHARES)
        error = Error(ONE_BUSH_SD, WELL_KNOWN_DEGREES)
        if len(berries) > 1:
            pulls = (np.column_stack([ripe_by_eye, ripe_by_hand]) - np.outer(berries, shares)) / (
                telling * (1 - telling)
            )
            sd = np.diff(pulls).std(ddof=1) / berries.mean() / math.sqrt(len(berries))
            error = Error(float(sd), len(berries) - 1)
        if (telling != shares).any():
            error = Error(math.hypot(error.widened(WELL_KNOWN_DEGREES).sd, SEEN_BIAS_SD), WELL_KNOWN_DEGREES)
        return cls(float(by_hand / (1 - by_hand) * (1 - by_eye) / by_eye), error)

    def share(self, seen: Estimate, source: str, reused_on: str | None = None) -> Estimate:
        """The share that is really ripe. `reused_on` names the survey, if it has none of the sorted picks."""
        scale = self.odds_factor * seen.value + 1 - seen.value
        value = self.odds_factor * seen.value / scale
        per_log_odds = value * (1 - value)
        errors = dict((seen * (self.odds_factor / scale**2)).errors)
        errors["ripeness", source] = Error(per_log_odds * self.error.sd, self.error.degrees_of_freedom)
        if reused_on:
            errors["ripeness", f"{source} {reused_on}"] = Error(
                per_log_odds * TRANSFER_SD, WELL_KNOWN_DEGREES
            )
        return Estimate(value, errors, seen.unmeasured)
