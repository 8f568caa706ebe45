"""A farm as the program holds it, in SI units. Plans and flight records store these classes."""

from dataclasses import dataclass, field
from typing import Literal

from edge.common.weights import Weights
from edge.field.frame import LatLon, LocalFrame
from edge.field.outline import Outline
from edge.vision.camera import Camera

SpotHeight = tuple[LatLon, float]


@dataclass(frozen=True)
class Block:
    """Ground planted one way with one cultivar. A field file always gives the outline and the rows."""

    name: str
    area_m2: float
    outline: Outline | None = None
    row_bearing_deg: float = 0.0
    row_spacing_m: float = 3.0
    bush_spacing_m: float | None = None
    bushes: int | None = None
    """Living plants as the grower counted them; if None, they follow from spacing and the stand count."""
    canopy_height_m: float = 2.0
    hedge: bool = False
    cultivar: str | None = None
    berry_weight_kg: float | None = None
    calibration: str | None = None
    pvr: float | None = None
    picking_shares: tuple[float, ...] = ()
    pack_out: float | None = None
    fruit: str | None = None
    canopy_height_guessed: bool = False
    """The field file gave none. That is good enough to count by, but not to fly by."""
    ground_height_m: float | tuple[SpotHeight, ...] | None = None
    """One height for a level block, or those of some points. All are measured as `home_height_m` is."""

    def grows(self, fruit: str) -> bool:
        """A block that names no fruit is taken to grow the one being counted."""
        return self.fruit in (None, fruit)

    @property
    def plant_spacing_m(self) -> float:
        """Along the row: as given, or the mean that the bush count implies."""
        return self.bush_spacing_m or self.area_m2 / self.row_spacing_m / (self.bushes or 1)


@dataclass(frozen=True)
class KeepOut:
    """Never flown over. Bushes inside still belong to their block, unlike those in a hole."""

    name: str
    outline: Outline


@dataclass(frozen=True)
class FlightSettings:
    height_m: float = 6.0
    """The paper's h: above the ground, in transit and when looking down."""
    distance_m: float = 2.0
    """The paper's d: sideways from the bush when photographing it."""
    clearance_m: float = 1.5
    """Above the canopy when photographing."""
    speed_m_s: float = 5.0
    battery_time_s: float = 900.0
    fence_margin_m: float = 10.0
    search_radius_m: float = 3.0
    hedge_length_m: float = 1.0
    home: LatLon | None = None
    home_height_m: float | None = None


@dataclass(frozen=True)
class CameraSettings:
    width_px: int = 4032
    height_px: int = 3040
    focal_px: float = 4000.0
    exposure_s: float = 0.001
    mount: Literal["gimbal", "servo", "fixed"] = "gimbal"
    fixed_pitch_deg: float = -50.0
    pitch_offset_deg: float = 0.0
    settling_time_s: float = 0.5
    stills: Literal["onboard", "trigger"] = "onboard"
    still_interval_s: float | None = None
    """The least time from one still to the next. None is what is usual for that kind of `stills`."""

    @property
    def still(self) -> Camera:
        return Camera(self.width_px, self.height_px, self.focal_px)


@dataclass(frozen=True)
class Field:
    name: str
    blocks: tuple[Block, ...]
    keep_outs: tuple[KeepOut, ...] = ()
    flight: FlightSettings = FlightSettings()
    camera: CameraSettings = CameraSettings()
    units: str = "metric"
    """A key of `edge.common.units.UNITS`."""
    weights: Weights = field(default=Weights.STANDARD, compare=False)
    """A plan is the same plan whichever weights fly it, so that a second battery still resumes it."""

    @property
    def frame(self) -> LocalFrame:
        """Centred on the first block's first corner."""
        return LocalFrame(next(block.outline for block in self.blocks if block.outline).first_corner)

    def block(self, name: str) -> Block:
        return next(block for block in self.blocks if block.name == name)
