"""What the harness flies: something that speaks MAVLink, keeps time and knows the truth."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

from edge.field.frame import LatLon, LocalFrame
from mission.jobs import JobKind, T, complete
from mission.link.ports import Port
from mission.places import Place
from sim.autopilot.copter import READY_S, Copter
from sim.autopilot.rangefinder import Rangefinder
from sim.autopilot.server import DEFAULT_HOME, Link, StandIn, loopback_pair
from sim.flight.station import Station
from sim.flight.world import World
from sim.scene.orchard import Orchard

STEP_S = 0.05
JOB_DELAYS_S: dict[JobKind, float] = {"frame": 0.15, "still": 0.5, "card": 0.2, "measure": 0.3}
SORTIES_APART_S = 3600


@dataclass(frozen=True)
class Truth:
    """Where the aircraft really is, in the orchard's frame, whose origin is the ground at home."""

    time_s: float
    place: Place
    altitude_m: float
    attitude_deg: tuple[float, float, float]
    """Yaw, pitch, roll."""
    mount_demand_deg: float


@dataclass(frozen=True)
class Conditions:
    """What one sortie's aircraft is set up with."""

    world: World = field(default_factory=World)
    home: LatLon | None = None
    """Where it must start. None leaves that to the autopilot."""
    seed: int = 0
    sortie: int = 0
    """Counted from 0."""
    has_gimbal: bool = False
    """Its mount levels itself, where a servo is levelled by the autopilot."""

    @property
    def sortie_seed(self) -> int:
        return 1000 * self.seed + self.sortie

    def rangefinder(self, orchard: Orchard) -> Rangefinder:
        return Rangefinder(
            lambda place: orchard.canopy_height_m(place.real, place.imag),
            self.world.range_reach_m,
            self.world.range_spike_share,
            self.sortie_seed,
        )


USUAL_CONDITIONS = Conditions()


class Aircraft(Protocol):
    frame: LocalFrame
    port: Port
    """The service's link."""
    station: Station

    def truth(self) -> Truth: ...

    def advance(self) -> None:
        """Let a little time pass."""

    def run(self, kind: JobKind, job: Callable[[], T]) -> Future[T]: ...

    def close(self) -> None: ...


AircraftMaker = Callable[[Orchard, Conditions], Aircraft]


class LockStep:
    """The stand-in. Jobs run at once, and their results are held back for as long as a Jetson would take."""

    def __init__(self, orchard: Orchard, conditions: Conditions = USUAL_CONDITIONS) -> None:
        self.frame = LocalFrame(conditions.home or DEFAULT_HOME)
        self.copter = Copter(
            lambda place: orchard.ground_height_m(place.real, place.imag),
            conditions.world.gps_drift_m,
            conditions.sortie_seed,
        )
        self.copter.time_s = round(READY_S + 0.5)
        self._stand_in = StandIn(self.copter, self.frame, conditions.rangefinder(orchard))
        self._stand_in.reports.boot_unix_s += SORTIES_APART_S * conditions.sortie
        (port, service_end), (station_port, station_end) = loopback_pair(), loopback_pair()
        self.port: Port = port
        self._stand_in.links += [Link(service_end), Link(station_end)]
        self._ports = [self.port, service_end, station_port, station_end]
        self.station = Station(station_port, {})
        self._held: list[tuple[float, Callable[[], None]]] = []

    def truth(self) -> Truth:
        body, demand_deg = self.copter.body, self._stand_in.reports.mount_pitch_deg()
        return Truth(self.copter.time_s, body.place, body.altitude_m, body.attitude_deg, demand_deg)

    def advance(self) -> None:
        self._stand_in.advance(STEP_S)
        now_s = self.copter.time_s + 1e-6
        self.station.poll(now_s)
        for due_s, release in self._held:
            if due_s <= now_s:
                release()
        self._held = [held for held in self._held if held[0] > now_s]

    def run(self, kind: JobKind, job: Callable[[], T]) -> Future[T]:
        done: Future[T] = Future()
        held: Future[T] = Future()
        complete(done, job)
        self._held.append((self.copter.time_s + JOB_DELAYS_S[kind], lambda: complete(held, done.result)))
        return held

    def close(self) -> None:
        for port in self._ports:
            port.close()
