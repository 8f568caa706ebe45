"""A stratified random sample of a field: what a plan flies and what the estimate is weighted by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from edge.field.frame import LatLon
from edge.field.model import Block, Field
from edge.field.outline import Outline

MAX_SAMPLES = 20_000
PLAN_VERSION = 2
"""The newest of plan.json, which edge-count reads the survey from. 2 has strips, or both sides of a row."""

Sampling = Literal["point", "row"]
Side = Literal["left", "right"]
"""Where the camera is, for someone in the row who faces along the block's row bearing."""


@dataclass(frozen=True)
class Stratum:
    """One grid cell, clipped to the part of its block that can be flown."""

    id: int
    block: str
    cell: tuple[int, int]
    """Its place in the block's grid: across the rows, then along them."""
    area_m2: float
    """Its weight."""
    outline: Outline


@dataclass(frozen=True)
class Sample:
    """The bush nearest `point`, or in row sampling each bush from `point` to `end`.

    The estimate takes a point as uniform over its stratum. For a pass, the row through such a point is cut
    into equal stretches from edge to edge of the stratum, and the pass is the stretch that holds the point.
    """

    id: int
    stratum: int
    point: LatLon
    side: Side
    end: LatLon | None = None
    strip: tuple[LatLon, ...] = ()
    """Where a drone that can't see the bushes stops for each photo. The middle one aims at `point`."""

    @property
    def strip_middle(self) -> LatLon:
        return self.strip[len(self.strip) // 2]


@dataclass(frozen=True)
class Survey:
    field: Field
    sampling: Sampling
    seed: int
    strata: tuple[Stratum, ...]
    samples: tuple[Sample, ...]
    both_sides: bool = False
    """Each pass comes back along the other side of its row, for a second view of every bush."""

    def sample(self, sample_id: int) -> Sample:
        return self._samples[sample_id]

    def stratum_of(self, sample_id: int) -> Stratum:
        return self._strata[self.sample(sample_id).stratum]

    def block_of(self, sample_id: int) -> Block:
        return self.field.block(self.stratum_of(sample_id).block)

    @cached_property
    def _samples(self) -> dict[int, Sample]:
        return {sample.id: sample for sample in self.samples}

    @cached_property
    def _strata(self) -> dict[int, Stratum]:
        return {stratum.id: stratum for stratum in self.strata}
