"""`edge-fly check`: the snapshot, and the sweep of a gimbal that is not as the field file says."""

import math
import re
import socket
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

from edge.common.weights import Weights
from edge.field.model import CameraSettings
from edge.vision.camera import Camera, Pose, ned_from_camera, project
from mission.cameras.source import Frame
from mission.onboard.cli import app
from mission.onboard.gimbal_sweep import SweepRefused, describe_sweep, sweep_checks, sweep_gimbal
from mission.onboard.service import Devices
from mission.onboard.snapshots import BOX_COLOUR
from mission.plan.export import write_plan
from mission.plan.plan import make_plan
from sim.autopilot.copter import Copter
from sim.autopilot.server import Link, StandIn, loopback_pair
from sim.scene.render import render
from tests.flying import SMALL, QuickTrial
from tests.mission.fields import field

SERVO = CameraSettings(800, 600, 800, mount="servo")
FLOOR_PX_A_METRE = 250


@cache
def floor(with_board):
    """Six metres of gravel, with a checkerboard of 9×6 inner corners where a camera tilted by -55° looks."""
    noise = np.random.default_rng(0).random((1500, 1500), np.float32)
    grey = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 4), None, 0, 255, cv2.NORM_MINMAX)
    if with_board:
        squares = np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.ones((14, 14)))
        grey[1075:1201, 666:834] = 255 * np.pad(squares, 14, constant_values=1)
    return np.dstack([grey.astype(np.uint8)] * 3)


class BenchCamera:
    """On a servo 1.5 m above the floor. Each frame moves the stand-in on by a tenth of a second."""

    def __init__(self, offset_deg=0, travel=1, servo_lag_s=0.125, extra_delay_s=0, with_board=True):
        self.copter, self.ports = Copter(), loopback_pair()
        self.copter.time_s = 50
        self._stand_in = StandIn(self.copter, field().frame)
        self._stand_in.links.append(Link(self.ports[1]))
        self._offset_deg, self._travel, self._floor = offset_deg, travel, floor(with_board)
        self._share = 1 - math.exp(-0.025 / servo_lag_s)
        self._angles_deg = deque([-35.0], maxlen=1 + round(extra_delay_s / 0.025))

    def still(self, lens=SERVO.still):
        for _ in range(4):
            self._stand_in.advance(0.025)
            now_deg = self._angles_deg[-1]
            self._angles_deg.append(
                now_deg + self._share * (self._stand_in.reports.mount_pitch_deg() - now_deg)
            )
        pitch_deg = -55 + self._travel * (self._angles_deg[0] + 55) + self._offset_deg
        corners_px = np.array([(0, 0), (1500, 0), (1500, 1200), (0, 1200)], np.float32)
        north_east_m = (corners_px[:, ::-1] - (1400, 750)) * (-1, 1) / FLOOR_PX_A_METRE
        pose = Pose(0, np.array([0, 0, -1.5]), ned_from_camera(0, pitch_deg))
        seen_px = project(np.column_stack([north_east_m, np.zeros(4)]), pose, lens).astype(np.float32)
        warp = cv2.getPerspectiveTransform(corners_px, seen_px)
        return Frame(
            self.copter.time_s, cv2.warpPerspective(self._floor, warp, (lens.width_px, lens.height_px))
        )

    def frame(self):
        return self.still(SERVO.still.at_width(192))

    def sweep(self, settings=SERVO):
        devices = Devices(self.ports[0], self, None, None, clock=lambda: self.copter.time_s)
        with closing(self.ports[0]), closing(self.ports[1]):
            return sweep_gimbal(field(camera=settings), devices, (9, 6))


def fixes(sweep, settings=SERVO):
    return [check.fix for check in sweep_checks(sweep, settings, 0.05) if not check.passed]


def test_a_gimbal_that_is_as_described_passes():
    sweep = BenchCamera().sweep()
    assert (sweep.travel, sweep.lag_s) == pytest.approx((1, 0), abs=0.05)
    assert (sweep.offset_deg, fixes(sweep)) == (pytest.approx(0, abs=0.3), [])


def test_the_offset_and_lag_are_measured_and_their_fixes_mend_them():
    faults = {"offset_deg": -4, "servo_lag_s": 0.3}
    sweep = BenchCamera(**faults).sweep()
    assert sweep.offset_deg == pytest.approx(-4, abs=0.3)
    assert sweep.command_lag_s == pytest.approx(0.33, abs=0.05)
    settling, offset = fixes(sweep)
    mended = replace(
        SERVO,
        settling_time_s=float(settling.removeprefix('Set settling_time to "')[:-3]),
        pitch_offset_deg=float(offset.removeprefix('Set pitch_offset to "')[:-5]),
    )
    assert fixes(BenchCamera(**faults).sweep(mended), mended) == []


def test_with_a_gimbal_that_reports_its_true_angle_the_lag_is_the_camera_s_delay():
    settings = replace(SERVO, mount="gimbal")
    sweep = BenchCamera(servo_lag_s=0.001, extra_delay_s=0.2, with_board=False).sweep(settings)
    (fix,) = fixes(sweep, settings)
    assert float(fix.removeprefix("Set --camera-delay to ")) == pytest.approx(0.25, abs=0.05)
    assert "offset not measured" in describe_sweep(sweep)


@pytest.mark.parametrize(
    ("travel", "fix"), [(-1, "Reverse its pitch"), (0, "Check the gimbal"), (0.7, "Check its end")]
)
def test_a_gimbal_that_is_reversed_stuck_or_short_of_travel_is_named(travel, fix):
    (only,) = fixes(BenchCamera(travel=travel, with_board=False).sweep())
    assert only.startswith(fix)


def test_the_gimbal_of_an_armed_aircraft_is_not_moved():
    camera = BenchCamera()
    camera.copter.arm()
    with pytest.raises(SweepRefused, match="armed"):
        camera.sweep()
    assert camera.copter.mount_pitch_deg == -35


@pytest.mark.parametrize("weights", Weights)
def test_check_saves_a_snapshot_with_the_bushes_boxed(tmp_path, monkeypatch, weights):
    monkeypatch.setattr("mission.onboard.bench.LOAD_S", 0)
    monkeypatch.setattr("mission.onboard.bench.run_preflight", lambda plan, devices: [])
    orchard = QuickTrial(layout=SMALL).orchard()
    above = Pose(0, orchard.feet_ned_m[15] - (0, 0, 6), ned_from_camera(0, -90))
    picture = cv2.cvtColor(render(orchard, above, Camera(640, 480, 640)).image, cv2.COLOR_RGB2BGR)
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (640, 480))
    for _ in range(200):
        video.write(picture)
    video.release()
    write_plan(make_plan(field(), size=2), tmp_path / "plan")
    options = ["--camera", str(tmp_path / "clip.avi"), "--card", str(tmp_path), "--focus", "0"]
    options += ["--weights", weights]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"tcp:127.0.0.1:{silent.getsockname()[1]}"
        result = CliRunner().invoke(
            app, ["check", str(tmp_path / "plan"), "--connect", url, *options], catch_exceptions=False
        )
    snapshot = np.asarray(PIL.Image.open(tmp_path / "logs/check.jpg"))
    assert int(re.search(r"check.jpg, with (\d+) bushes boxed", result.output)[1]) >= 3
    assert f"Bush detector {weights.model('bush').name} on" in result.output
    assert snapshot.shape == (480, 640, 3)
    assert (np.abs(snapshot.astype(int) - BOX_COLOUR).max(axis=2) < 60).sum() > 1000
