"""The height of the ground, from a rangefinder that sees canopy and ground by turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mission.places import Place

SLOPE_ALLOWANCE = 0.1
DRIFT_ALLOWANCE_M_S = 0.02
PLANTED_MEMORY_M, BARE_MEMORY_M = 6.0, 0.8
MAX_READINGS = 40
READING_GAP_M = 0.25
READING_GAP_S = 0.5
STEP_M = 0.15
"""A reading that would raise the ground by more than this is doubted until the next ones agree."""
TO_REACT, TO_REMEMBER = 2, 3
"""How many doubted readings in a row make the aircraft stop and climb, and how many are believed."""
TALLEST_SHARE = 1.25
"""Where bushes are taller than the field file says, the tallest may be this much more than those seen."""
OVERGROWN_M = 0.3
"""A bush that tops the canopy by less may be an error of the altitude, and is still cleared by over 1 m."""
BESIDE_M = 1.5
"""A bush's height is taken from ground this near, so that a slope adds little to it."""
LEAP_SHARE = 0.5
"""Of the canopy's height."""
MAX_OBSTACLE_M = 2.5
"""Above the canopy. Anything taller is a tree or a building, and no bush is photographed beside it."""


class Reading(NamedTuple):
    time_s: float
    place: Place
    surface_m: float
    canopy_m: float
    """The most that may be growing there: 0 outside the blocks."""


@dataclass(frozen=True)
class Ground:
    """What the recent readings say of the ground below. Heights are above home."""

    readings: tuple[Reading, ...] = ()
    doubted: tuple[Reading, ...] = ()
    """The latest readings, if they are higher than anything expected."""
    likely_m: float = 0.0
    on_canopy: bool = False
    """Along a row, the beam has been on the next one for so long that no reading of the ground is left."""
    highest_m: float = 0.0
    """The ground is no higher than this, nor anything seen nearby more than a canopy above it."""
    sure: bool = False
    """Both canopy and ground have been seen nearby, so that one has not been taken for the other."""
    relief_m: float = 0.0
    """From the ground to the highest thing nearby."""
    overgrown_m: float = 0.0
    """By how much the tallest bush seen in this block tops the canopy. From an alley, none is seen."""

    @property
    def cautious_m(self) -> float:
        """`highest_m`, or more for as long as two readings in a row say so."""
        if len(self.doubted) < TO_REACT:
            return self.highest_m
        return max(self.highest_m, min(each.surface_m - each.canopy_m for each in self.doubted[-TO_REACT:]))

    def with_reading(self, new: Reading, grade: complex | None = None) -> "Ground":
        """`grade` is given along a row: its slope, pointing uphill."""
        if new.surface_m - new.canopy_m <= self.highest_m + STEP_M:
            return self._believing(new, grade)
        doubted = (*self.doubted, new)[-TO_REMEMBER:]
        if len(doubted) < TO_REMEMBER:
            return replace(self, doubted=doubted)
        return replace(self._believing(min(doubted, key=lambda each: each.surface_m), grade), doubted=doubted)

    def _believing(self, new: Reading, grade: complex | None) -> "Ground":
        level = self._taken_as_level(new, grade is not None)
        if not grade:
            return level
        carried = tuple(
            old._replace(surface_m=old.surface_m + rise_m(grade, new.place - old.place))
            for old in self.readings
        )
        sloping = replace(self, readings=carried)._taken_as_level(new, True)
        # A slope that was measured wrongly must never lower the floor.
        return replace(
            level,
            likely_m=sloping.likely_m,
            on_canopy=sloping.on_canopy,
            highest_m=max(level.highest_m, sloping.highest_m),
        )

    def _taken_as_level(self, new: Reading, along_row: bool) -> "Ground":
        kept = [
            old
            for old in self.readings[-MAX_READINGS:]
            if abs(old.place - new.place)
            < (PLANTED_MEMORY_M if old.canopy_m and new.canopy_m else BARE_MEMORY_M)
        ]

        def allowance_m(old: Reading) -> float:
            return SLOPE_ALLOWANCE * abs(old.place - new.place) + DRIFT_ALLOWANCE_M_S * (
                new.time_s - old.time_s
            )

        def lowest_m(earlier: Sequence[Reading]) -> tuple[float, float]:
            """With its allowance, and without. It is the second lowest, as one reading may be a stray."""
            surfaces_m = [(each.surface_m + allowance_m(each), each.surface_m) for each in (*earlier, new)]
            return sorted(surfaces_m)[:2][-1]

        allowed = [(reading, allowance_m(reading)) for reading in (*kept, new)]
        ceiling_m, low_m = lowest_m(kept)
        relief_m = max(each.surface_m - less for each, less in allowed) - ceiling_m
        least_m = max(each.surface_m - each.canopy_m - less for each, less in allowed)
        highest_m, overgrown_m = max(ceiling_m, least_m), 0.0
        if new.canopy_m:
            overgrown_m = max(self.overgrown_m, _overgrown_m(new, kept))
            highest_m = max(
                least_m + _unseen_m(relief_m, new.canopy_m),
                ceiling_m + overgrown_m + _unseen_m(new.canopy_m + overgrown_m, new.canopy_m),
            )
        if (
            not kept
            or abs(new.place - kept[-1].place) >= READING_GAP_M
            or new.time_s - kept[-1].time_s >= READING_GAP_S
        ):
            kept.append(new)
        sure = new.canopy_m > 0 and relief_m > 0.3 * new.canopy_m
        # Ground does not leap, so bushes are placed as before, though the floor still allows that it has.
        leapt = low_m - lowest_m(self.readings)[1] > LEAP_SHARE * new.canopy_m
        on_canopy = along_row and not sure and (leapt or self.on_canopy)
        return Ground(
            tuple(kept),
            likely_m=least_m if on_canopy else max(low_m, least_m),
            on_canopy=on_canopy,
            highest_m=highest_m,
            sure=sure,
            relief_m=relief_m,
            overgrown_m=overgrown_m,
        )


def rise_m(grade: complex, offset_m: complex) -> float:
    return (offset_m * grade.conjugate()).real


def _overgrown_m(new: Reading, earlier: list[Reading]) -> float:
    """How far the bush below tops the canopy, if two readings in a row and two of the ground agree."""
    beside_m = sorted(old.surface_m for old in earlier if abs(old.place - earlier[-1].place) < BESIDE_M)
    if len(beside_m) < 2:
        return 0.0
    excess_m = min(new.surface_m, earlier[-1].surface_m) - beside_m[1] - new.canopy_m
    return excess_m if OVERGROWN_M < excess_m <= MAX_OBSTACLE_M else 0.0


def _unseen_m(seen_m: float, canopy_m: float) -> float:
    """How much taller than `seen_m` other bushes may be. None is, while the field file holds."""
    return max(min(seen_m - canopy_m - STEP_M, (TALLEST_SHARE - 1) * seen_m), 0)
