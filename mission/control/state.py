"""What the controller is given once, and what it carries from step to step."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from edge.field.model import FlightSettings
from mission.control.beam import Beam
from mission.control.ground import Ground, Reading
from mission.control.signals import CameraErrors, Command, Observation, Planting, TrackedBush, View
from mission.places import Place
from mission.plan.plan import Plan
from mission.plan.scan import PASSES
from mission.plan.sites import Site

STRAIGHT_DOWN_DEG = -90.0
NEVER_S = -math.inf
LINK_TIMEOUT_S = 1.2
POSITION_TIMEOUT_S = 1.5


@dataclass(frozen=True)
class Mission:
    """A plan, and how this flight is to fly it."""

    plan: Plan
    samples: tuple[int, ...]
    """Those still to be flown, in order."""
    self_arming: bool = False
    shadow: bool = False
    """The pilot flies and commands are only logged, so nothing times out."""

    @cached_property
    def flight(self) -> FlightSettings:
        return self.plan.survey.field.flight


class Phase(StrEnum):
    WAIT = auto()
    TAKEOFF = auto()
    TRANSIT = auto()
    SETTLE = auto()
    TURN = auto()
    ALIGN = auto()
    """Waiting for the camera's errors to be worked out."""
    SCAN = auto()
    OVERFLY = auto()
    LOOK = auto()
    NOD = auto()
    CENTRE = auto()
    FRAME = auto()
    SHOOT = auto()
    PASS = auto()
    HOMEWARD = auto()
    RETURN = auto()
    """Asking for RTL."""
    RELEASED = auto()
    """The pilot or the autopilot has the aircraft, and keeps it."""
    DONE = auto()


CHECKING = {Phase.SETTLE, Phase.NOD, Phase.TURN, Phase.ALIGN, Phase.SCAN}
OVERHEAD = {Phase.OVERFLY, Phase.LOOK, Phase.CENTRE}
WATCHING = CHECKING | OVERHEAD | {Phase.FRAME, Phase.SHOOT, Phase.PASS}
STEERING = WATCHING | {Phase.TRANSIT, Phase.HOMEWARD}


@dataclass(frozen=True)
class Goal:
    """Where a phase wants the aircraft and its camera to be."""

    place: Place = 0j
    altitude_m: float = 0.0
    yaw_deg: float = 0.0
    speed_m_s: float = 1.0
    pitch_deg: float = STRAIGHT_DOWN_DEG


@dataclass(frozen=True)
class Sent:
    """What was last told to the autopilot and the pilot, and when."""

    target: Place = 0j
    echo_agreed_s: float = NEVER_S
    speed_m_s: float = 0.0
    speed_s: float = NEVER_S
    pitch_deg: float = 0.0
    pitch_s: float = NEVER_S
    swing_s: float = NEVER_S
    """When the gimbal was last told to make a large step."""
    request_s: float = NEVER_S
    text: str = ""
    text_s: float = NEVER_S


class MappedBush(NamedTuple):
    """A bush that a pass has dealt with. The map of them outlives their tracks."""

    number: int
    track: TrackedBush
    geotag: Place


@dataclass(frozen=True)
class Attempt:
    """The progress made towards a photo of one bush."""

    bush: TrackedBush
    seen_s: float
    floor_m: float | None = None
    """Set when the descent begins, and from then on only raised."""
    zoom: float = 1.0
    adjustments: int = 0
    shots: int = 0
    crossing: bool = False
    """The drone is turning round on its way over the row, and may not see the bush."""
    shot_s: float | None = None
    """When the still that is awaited was ordered."""
    mapped: MappedBush | None = None
    """What its last still was recorded as."""


@dataclass(frozen=True)
class Visit:
    """What has been seen and done at the current sample."""

    look_at: Place = 0j
    approach: Place = 0j
    """Where the transit ends: at the sample, or at the start of a pass across the rows."""
    scan_end: Place | None = None
    passes: int = 0
    """Flown across the rows, to measure them."""
    measured_from_s: float | None = None
    """When the frames for a measurement began."""
    measuring: bool = False
    """Its result is awaited."""
    searches: int = 0
    empty_views: int = 0
    misses: int = 0
    trim: complex = 0j
    """Added to the drone's place, to make up for a camera that the wind's lean points off its mark."""
    trims: int = 0
    plantings: tuple[Planting, ...] = ()
    profile: tuple[Reading, ...] = ()
    """The rangefinder's readings on the way over a row."""
    grade: complex | None = None
    """Once the pass has begun, the slope that they show where the drone is, pointing uphill."""
    attempt: Attempt | None = None
    overhead: Place | None = None
    """The bush's geotag from above."""
    slant_error: complex = 0j
    """From where the side view puts a bush to where the view from above does."""
    passed: tuple[MappedBush, ...] = ()
    """On this side of the row, in order."""
    first_side: tuple[MappedBush, ...] = ()
    """Once the drone is on its way back, those that it passed on the other side."""
    shift: complex = 0j
    """From where the first side put the bushes near here to where they now seem to be, as GPS drifts."""
    photographed: int = 0


class HighPoint(NamedTuple):
    """A place that was flown over, and the altitude of the ground or crop there."""

    place: Place
    top_m: float


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.WAIT
    since_s: float = 0.0
    deadline_s: float = math.inf
    found_flying: bool = True
    """True until the aircraft is seen on the ground or out of GUIDED."""
    flown: bool = False
    """The pilot has flown since arming. Touching down in GUIDED must not start a survey."""
    was_guided: bool = False
    """Even a service that arms by itself selects GUIDED only once."""
    silent: bool = False
    """The heartbeat is withheld, so that the autopilot's own failsafe brings the aircraft home."""
    home: Place = 0j
    takeoff_s: float = 0.0
    takeoff_pct: int | None = None
    finished: int = 0
    """How many of the mission's samples have ended."""
    route: tuple[Place, ...] = ()
    least_left_m: float = math.inf
    """The nearest that the aircraft has been to the route's end, to tell whether it makes progress."""
    goal: Goal = field(default_factory=Goal)
    sent: Sent = field(default_factory=Sent)
    ground: Ground = field(default_factory=Ground)
    beam: Beam = field(default_factory=Beam)
    high_points: tuple[HighPoint, ...] = ()
    """Those that RTL's own altitude would not clear."""
    cruise_m: float = 0.0
    """The altitude for looking down, and the least for transit."""
    view: View = field(default_factory=lambda: View(NEVER_S))
    watched_s: float = NEVER_S
    """When a view last came, or watching began."""
    still_s: float = 0.0
    """How long stills have lately taken, from the order until the camera and the card can take another."""
    gimbal_proven: bool = False
    nod_start_deg: complex = 0j
    swinging_down: bool = False
    """The camera is turning down after a photo, which tests the gimbal while the aircraft climbs."""
    camera: CameraErrors | None = None
    """The errors that are being corrected for; None until the camera has been checked."""
    measured: Mapping[str, str | None] = field(default_factory=dict)
    """The blocks whose rows have been measured, each with the problem that stopped it, if any."""
    unclear: frozenset[str] = frozenset()
    """The blocks whose rows could not be measured at their first sample."""
    corrected_sites: Mapping[int, Site] = field(default_factory=dict)
    skipped: int = 0
    """How many of the `finished` samples were left out, because their block was given up."""
    visit: Visit = field(default_factory=Visit)
    trouble: str = ""
    """Why the flight was cut short."""
    outbox: tuple[Command, ...] = ()

    @property
    def watching(self) -> bool:
        return self.phase in WATCHING or (self.phase is Phase.TRANSIT and self.swinging_down)

    def enter(self, phase: Phase, seen: Observation, within_s: float = math.inf) -> "State":
        return replace(self, phase=phase, since_s=seen.time_s, deadline_s=seen.time_s + within_s)

    def send(self, *commands: Command) -> "State":
        return replace(self, outbox=(*self.outbox, *commands))

    def site(self, mission: Mission) -> Site:
        """The sample being flown, or the last one once all have ended."""
        samples = mission.samples or tuple(mission.plan.sites)
        sample = samples[min(self.finished, len(samples) - 1)]
        return self.corrected_sites.get(sample) or mission.plan.sites[sample]

    def samples_left(self, mission: Mission) -> int:
        return len(mission.samples) - self.finished + self.skipped

    def needs_camera_check(self, mission: Mission) -> bool:
        return self.camera is None and not mission.shadow

    def needs_scan(self, mission: Mission) -> bool:
        measured = self.site(mission).geometry.block.name in self.measured
        return not measured and self.visit.passes < PASSES and not mission.shadow

    def mid_canopy_m(self, mission: Mission) -> float:
        return self.ground.likely_m + self.site(mission).geometry.mid_canopy_m
