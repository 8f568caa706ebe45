"""A block in metres: its shape, the direction of its rows, and where the camera goes to photograph them."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import shapely

from edge.field.model import Block, Field

BERRY_DIAMETER_M = 0.012
GPS_ERROR_M = 2.5
MAX_SMEAR_M = 0.002
MID_CANOPY_SHARE = 0.42
"""The middle of a typical bush, as a share of the height of the tallest."""
STILL_INTERVALS_S = {"onboard": 0.8, "trigger": 1.5}
"""A triggered camera can go no faster, as its photos are matched by times that are given to the second."""
SLOWEST_PASS_M_S = 0.2
FASTEST_PASS_M_S = {"gimbal": 1.5, "servo": 1.0, "fixed": 1.0}
"""A camera that leans with the airframe is also smeared by its rocking."""


@dataclass(frozen=True)
class Geometry:
    """The positions and distances that follow from one block's settings. Heights are above the ground."""

    field: Field
    block: Block

    @cached_property
    def shape(self) -> shapely.Geometry:
        assert self.block.outline
        return self.block.outline.shape(self.field.frame)

    @cached_property
    def surroundings(self) -> shapely.Geometry:
        """The block, and as far beyond it as GPS error can put its bushes."""
        surroundings = self.shape.buffer(GPS_ERROR_M)
        shapely.prepare(surroundings)
        return surroundings

    @cached_property
    def along(self) -> complex:
        """The direction of the rows, as a unit number north + 1j * east."""
        return cmath.rect(1, math.radians(self.block.row_bearing_deg))

    def to_rows(self, shapes: shapely.Geometry) -> shapely.Geometry:
        """One shape or many, turned so that x runs along the rows and y to their right."""
        return _turned(shapes, self.along.conjugate())

    def from_rows(self, shapes: shapely.Geometry) -> shapely.Geometry:
        return _turned(shapes, self.along)

    @property
    def photo_height_m(self) -> float:
        return self.block.canopy_height_m + self.field.flight.clearance_m

    @property
    def mid_canopy_m(self) -> float:
        return MID_CANOPY_SHARE * self.block.canopy_height_m

    @property
    def drop_m(self) -> float:
        return self.photo_height_m - self.mid_canopy_m

    @property
    def distance_m(self) -> float:
        return self.standoff_m(self.photo_height_m) or self.field.flight.distance_m

    def standoff_m(self, height_m: float) -> float:
        """How far back a fixed camera must be to see a place; any other looks straight down."""
        if self.field.camera.mount != "fixed":
            return 0.0
        return (height_m - self.mid_canopy_m) / math.tan(math.radians(-self.field.camera.fixed_pitch_deg))

    @property
    def pitch_deg(self) -> float:
        return -math.degrees(math.atan2(self.drop_m, self.distance_m))

    @property
    def range_m(self) -> float:
        return math.hypot(self.drop_m, self.distance_m)

    @property
    def berry_px(self) -> float:
        return BERRY_DIAMETER_M * self.field.camera.focal_px / self.range_m

    @property
    def spacing_m(self) -> float:
        """From one photo to the next along a row."""
        return self.field.flight.hedge_length_m if self.block.hedge else self.block.plant_spacing_m

    @property
    def pass_speed_m_s(self) -> float:
        # A quarter of the smear is left for the gimbal's own movement.
        camera = self.field.camera
        sharp_m_s = 0.75 * MAX_SMEAR_M / camera.exposure_s
        interval_s = camera.still_interval_s or STILL_INTERVALS_S[camera.stills]
        return min(sharp_m_s, self.spacing_m / interval_s, FASTEST_PASS_M_S[camera.mount])

    @property
    def reach_m(self) -> float:
        """How far from its point a sample usually takes the drone."""
        standoff_m = self.standoff_m(self.field.flight.height_m)
        return max(self.distance_m + self.block.row_spacing_m / 2, standoff_m)


def _turned(shapes: shapely.Geometry, by: complex) -> shapely.Geometry:
    return shapely.transform(shapes, lambda ne_m: ne_m @ [[by.real, by.imag], [-by.imag, by.real]])
