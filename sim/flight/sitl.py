"""Real ArduCopter SITL as the harness's aircraft. It runs free, so the service's jobs are real threads."""

import math
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pymavlink.dialects.v20.development import MAVLink_radio_rc_channels_message

from edge.common.errors import InputError
from edge.field.frame import LatLon, LocalFrame
from edge.vision.camera import Camera, Pose, ned_from_camera
from mission.jobs import JobKind, T, in_thread
from mission.link.channel import mavlink
from mission.link.mount import quaternion_pitch_deg
from mission.link.ports import Port, TcpPort, open_port
from mission.places import place_from_latlon
from sim.autopilot.rangefinder import CLAIMED_REACH_CM
from sim.autopilot.reports import HOME_ALTITUDE_M
from sim.autopilot.server import DEFAULT_HOME, LOOPBACK
from sim.flight import sitl_ground
from sim.flight.aircraft import USUAL_CONDITIONS, Conditions, Truth
from sim.flight.station import TARGET, Station
from sim.scene.orchard import GROWN_BUSHES_KEPT, Orchard
from sim.scene.render import render
from sim.scene.terrain import Terrain

TRUTH_STREAMS_HZ: dict[str, float] = {"SIM_STATE": 50, "ATTITUDE": 50, "GIMBAL_DEVICE_ATTITUDE_STATUS": 25}
PARAMETERS = Path(__file__).with_name("sitl.parm")
SILENCE_S = 20.0
AT_HOME_M = 3.0
STICKS = (0, 0, -3200, *[0] * 29)
"""Throttle down and the rest centred, in the units of RADIO_RC_CHANNELS."""
UNUSED_SERIAL_PORTS = (2, 5, 6, 7, 8)
IDLE_SPEEDUP, WATCHING_SPEEDUP, STILL_SPEEDUP = 3, 1, 0.25
"""Rendering takes longer than a camera does, so SITL is slowed while the service waits for a picture."""


class Sitl:
    """A running SITL, with one link for the service and one for the ground station and the true pose."""

    def __init__(self, orchard: Orchard, conditions: Conditions, port: Port, truth_port: Port) -> None:
        self.port, self._rangefinder, self._held = port, conditions.rangefinder(orchard), ExitStack()
        self._terrain = None if orchard.terrain == Terrain() else orchard.terrain
        self.station = Station(
            truth_port, TRUTH_STREAMS_HZ | (sitl_ground.STREAMS_HZ if self._terrain else {})
        )
        self._still: Future[Any] | None = None
        self._speedup = self._watching_until_s = self._range_s = self._radio_s = 0.0
        # Compiling the renderer and growing bushes would otherwise stall the first frames.
        for index in np.linalg.norm(orchard.feet_ned_m, axis=1).argsort()[:GROWN_BUSHES_KEPT].tolist():
            orchard.bush_shapes(index)
        render(orchard, Pose(0, np.array([0, 0, -6.0]), ned_from_camera(0, -45)), Camera(64, 48, 64))
        deadline_s = time.monotonic() + SILENCE_S
        while not self.station.latest.keys() >= TRUTH_STREAMS_HZ.keys():
            if time.monotonic() > deadline_s:
                missing = ", ".join(sorted(TRUTH_STREAMS_HZ.keys() - self.station.latest.keys()))
                raise InputError(f"no {missing} came from the autopilot; it must be a SITL with MNT1_TYPE 1.")
            self.station.poll(time.monotonic() - deadline_s)  # Negative, so that boot time can follow.
            self.port.read()
            time.sleep(0.01)
        if self.station.armed:
            raise InputError("this SITL is armed; land and disarm it first.")
        state = self.station.latest["SIM_STATE"]
        home = conditions.home or (state.lat_int / 1e7, state.lon_int / 1e7)
        self.frame, self._home_m = LocalFrame(home), state.alt
        self._take_truth()
        if (away_m := abs(self._truth.place)) > AT_HOME_M:
            raise InputError(
                f"this SITL is {away_m:,.0f} m from the plan's home; "
                f"start it with --home={home[0]},{home[1]},0,0."
            )
        self.station.set_parameters(sitl_ground.PARAMETERS if self._terrain else {"TERRAIN_ENABLE": 0})

    @classmethod
    def connect(
        cls, orchard: Orchard, conditions: Conditions = USUAL_CONDITIONS, *, url: str, truth_url: str
    ) -> "Sitl":
        """Joins a SITL that the user started. SIM_STATE, which no real aircraft sends, is awaited first."""
        with ExitStack() as held:
            port, truth_port = (
                held.enter_context(closing(_open_with_retries(each))) for each in (url, truth_url)
            )
            sitl = cls(orchard, conditions, port, truth_port)
            sitl._held = held.pop_all()
            return sitl

    @classmethod
    def launch(cls, orchard: Orchard, conditions: Conditions = USUAL_CONDITIONS, *, binary: Path) -> "Sitl":
        with ExitStack() as held:
            listeners = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(2)]
            links = [f"tcpclient:{LOOPBACK}:{each.getsockname()[1]}" for each in listeners]
            home, ports = conditions.home or DEFAULT_HOME, []
            log = held.enter_context(running(binary, links, home, conditions.has_gimbal))
            for listener in listeners:
                listener.settimeout(SILENCE_S)
                try:
                    ports.append(held.enter_context(closing(TcpPort(listener.accept()[0]))))
                except TimeoutError:
                    said = log.read_text(errors="replace")[-300:].strip()
                    raise InputError(f"{binary} did not connect; is it ArduCopter SITL? {said}") from None
            sitl = cls(orchard, conditions, *ports)
            sitl._held = held.pop_all()
            return sitl

    def truth(self) -> Truth:
        return self._truth

    def advance(self) -> None:
        before_s, deadline_s = self._truth.time_s, time.monotonic() + SILENCE_S
        while self._truth.time_s == before_s:
            if time.monotonic() > deadline_s:
                raise ConnectionError("SITL has stopped sending")
            time.sleep(0.004)
            for message in self.station.poll(before_s):
                if self._terrain and message.get_type() == "TERRAIN_REQUEST":
                    sitl_ground.send_ground(
                        message, self.station.channel, self._terrain, self.frame, self._home_m
                    )
            self._take_truth()
        self._feed_rangefinder()
        self._feed_radio()
        self._set_pace()

    def run(self, kind: JobKind, job: Callable[[], T]) -> Future[T]:
        future = in_thread(kind, job)
        if kind == "still":
            self._still = future
        elif kind == "frame" and self.station.armed:
            self._watching_until_s = self._truth.time_s + 1
        return future

    def close(self) -> None:
        with suppress(OSError):
            self.station.set_parameters({"SIM_SPEEDUP": 1})
        self._held.close()

    def _set_pace(self) -> None:
        speedup: float = WATCHING_SPEEDUP if self._truth.time_s < self._watching_until_s else IDLE_SPEEDUP
        if self._still and not self._still.done():
            speedup = STILL_SPEEDUP
        if speedup != self._speedup:
            self._speedup = speedup
            self.station.set_parameters({"SIM_SPEEDUP": speedup})

    def _take_truth(self) -> None:
        latest = self.station.latest
        state = latest["SIM_STATE"]
        self._truth = Truth(
            latest["ATTITUDE"].time_boot_ms / 1000,
            place_from_latlon((state.lat_int / 1e7, state.lon_int / 1e7), self.frame),
            state.alt - self._home_m,
            (math.degrees(state.yaw), math.degrees(state.pitch), math.degrees(state.roll)),
            quaternion_pitch_deg(np.array(latest["GIMBAL_DEVICE_ATTITUDE_STATUS"].q)),
        )

    def _feed_radio(self) -> None:
        """The pilot's radio comes over MAVLink, as SITL's own radio port would listen on every interface."""
        if self._truth.time_s - self._radio_s >= 0.05 and not self.station.parameters.get("SIM_RC_FAIL"):
            self._radio_s = self._truth.time_s
            self.station.channel.mav.send(MAVLink_radio_rc_channels_message(*TARGET, 0, 0, 8, STICKS))

    def _feed_rangefinder(self) -> None:
        """SITL's own world has no bushes. With RNGFND1_TYPE 10 it takes these readings of the orchard."""
        truth = self._truth
        if truth.time_s - self._range_s >= 0.05:
            self._range_s = truth.time_s
            range_cm = self._rangefinder.read_cm(truth.place, truth.altitude_m, truth.attitude_deg)
            down = mavlink.MAV_SENSOR_ROTATION_PITCH_270
            self.station.channel.mav.distance_sensor_send(0, 0, CLAIMED_REACH_CM, range_cm, 0, 0, down, 0)


@contextmanager
def running(
    binary: Path, links: Sequence[str], home: LatLon = DEFAULT_HOME, has_gimbal: bool = False
) -> Iterator[Path]:
    """Runs SITL and yields its log. It connects out to `links`, as it would listen on every interface."""
    if not shutil.which(binary.resolve()):
        raise InputError(f"{binary}: there is no such program; give ArduCopter SITL's arducopter.")
    with TemporaryDirectory() as folder, socket.socket(type=socket.SOCK_DGRAM) as radio:
        # Its radio port can't be turned off, but it can't take a port that we hold.
        radio.bind((LOOPBACK, 0))
        # The mount's type is read only at boot. Type 7 is a gimbal that levels itself.
        defaults = PARAMETERS.read_text().replace("MNT1_TYPE 1", f"MNT1_TYPE {7 if has_gimbal else 1}")
        Path(folder, PARAMETERS.name).write_text(defaults)
        arguments = [
            str(binary.resolve()),
            *("--wipe", "--model=+", f"--speedup={IDLE_SPEEDUP}", f"--defaults={PARAMETERS.name}"),
            f"--home={home[0]},{home[1]},{HOME_ALTITUDE_M},0",
            f"--rc-in-port={radio.getsockname()[1]}",
            *(f"--serial{number}={link}" for number, link in enumerate(links)),
            *(f"--serial{number}=none" for number in UNUSED_SERIAL_PORTS),
        ]
        log = Path(folder, "sitl.log")
        with (
            log.open("w") as file,
            subprocess.Popen(arguments, cwd=folder, stdout=file, stderr=file) as process,
        ):
            try:
                yield log
            finally:
                process.kill()


def _open_with_retries(url: str) -> Port:
    """SITL opens its second port only once the first has a client."""
    for _ in range(10):
        try:
            return open_port(url)
        except InputError:
            time.sleep(0.3)
    return open_port(url)
