"""On real ArduCopter SITL, when BERRYSCOUT_ARDUPILOT names its binary. Each flight takes a minute or two."""

import json
import os
import socket
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from deploy.write_parameters import VALUES, type_of
from edge.field.model import CameraSettings
from edge.vision.detector import load_bush_detector
from mission.onboard.service import Devices, Service
from mission.plan.ground_station import fence_items
from sim.cli import app
from sim.flight.camera import SimCamera
from sim.flight.faults import Fault
from sim.flight.harness import InjectedFault
from sim.flight.setup import parameters_for
from sim.flight.sitl import Sitl, running
from sim.flight.trial import Trial, fly_trial
from sim.flight.world import World
from sim.scene.orchard import Layout
from tests.flying import SMALL, IdealDetector, QuickTrial, fly
from tests.sim.flight import test_both_sides, test_worlds
from tests.sim.flight.test_faults import check_ending
from tests.sim.flight.test_way_home import REFUSALS, check_refusal, check_way_home

BINARY = os.environ.get("BERRYSCOUT_ARDUPILOT")
pytestmark = pytest.mark.skipif(not BINARY, reason="set BERRYSCOUT_ARDUPILOT to ArduCopter SITL's binary")
launch = partial(Sitl.launch, binary=Path(BINARY or ""))


@pytest.mark.parametrize("sampling", ["point", "row"])
def test_both_sampling_modes_complete(sampling, tmp_path):
    detector = load_bush_detector()
    flown = fly_trial(Trial(1, sampling, 2, Layout(4, 8)), tmp_path, lambda camera: detector, launch)
    assert [each.outcome for each in flown.record.ended.values()] == ["captured"] * 2
    assert all(each.whole for each in flown.photos)
    assert (flown.sorties[0].landed, flown.sorties[0].trouble) == (True, "")
    assert flown.sorties[0].min_clearance_m >= 1


def test_both_sides_of_a_row_are_joined_in_a_wind(tmp_path):
    test_both_sides.check_joined(test_both_sides.fly_rows(tmp_path, aircraft_for=launch))


def test_the_demo_flies_a_sitl_that_is_already_running(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
        first.bind(("127.0.0.1", 0)), second.bind(("127.0.0.1", 0))
        link, truth = (f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second))
    options = [
        "--out",
        str(tmp_path),
        "--samples",
        "2",
        "--connect",
        f"udpin:{link}",
        "--truth",
        f"udpin:{truth}",
    ]
    with running(Path(BINARY), [f"udpclient:{link}", f"udpclient:{truth}"]):
        CliRunner().invoke(app, ["demo", *options], catch_exceptions=False)
    score = json.loads((tmp_path / "score.json").read_text())
    assert (score["samples_captured"], score["landed"]) == (2, True)


@pytest.mark.parametrize("fault", Fault)
def test_each_fault_ends_as_on_the_stand_in(fault, tmp_path):
    injected = InjectedFault(fault, finished=0 if fault is Fault.LOW_BATTERY else 1)
    check_ending(fault, fly(tmp_path / "card", aircraft_for=launch, fault=injected), tmp_path / "card")


@pytest.mark.parametrize("planner", [2, 0])
def test_rtl_after_a_dead_service_goes_round_a_keep_out(tmp_path, monkeypatch, planner):
    check_way_home(tmp_path, launch, monkeypatch, planner)


@pytest.mark.parametrize(
    "world",
    [
        World(rises=test_worlds.beyond(30, 10, 10), range_spike_share=0.02),
        World(rises=test_worlds.beyond(28, -6, 15), range_reach_m=8),
    ],
    ids=["bank", "drop"],
)
def test_it_follows_the_ground_and_finishes(tmp_path, world):
    flown = test_worlds.fly(tmp_path, world, test_worlds.FAR, aircraft_for=launch)
    assert (len(flown.photos), flown.sorties[0].trouble) == (2, "")


@pytest.mark.parametrize(("changes", "charge", "refusal"), REFUSALS)
def test_a_missing_failsafe_or_a_used_battery_stops_the_takeoff(
    tmp_path, monkeypatch, changes, charge, refusal
):
    check_refusal(tmp_path, launch, monkeypatch, changes, charge, refusal)


def test_a_restarted_service_does_not_arm_a_second_time(tmp_path):
    trial = QuickTrial(samples=2, layout=SMALL, camera=CameraSettings(mount="servo"))
    with closing(launch(trial.orchard())) as sitl:
        station, plan = sitl.station, trial.plan(trial.orchard(), sitl.frame)
        station.set_parameters(parameters_for(plan.survey.field))
        station.upload_fence(fence_items(plan))
        camera = SimCamera(trial.orchard(), trial.camera)
        devices = Devices(
            sitl.port, camera, IdealDetector(camera), tmp_path, 1, lambda: sitl.truth().time_s, sitl.run
        )

        def run(service, until, for_s):
            end_s = sitl.truth().time_s + for_s
            while not until() and sitl.truth().time_s < end_s:
                for _ in range(4):
                    sitl.advance(), camera.follow(sitl.truth())
                service.tick()
            return until()

        service = Service(plan, devices, self_arming=True)
        assert run(service, lambda: station.under_way, 100)
        station.set_mode("LAND")
        assert run(service, lambda: not station.armed, 60)
        station.set_mode("STABILIZE")
        run(service, lambda: False, 2)
        assert not run(Service(plan, devices, self_arming=True), lambda: station.armed, 30)
        assert (station.mode, station.texts[-1]) == ("STABILIZE", "Ready: arm and select GUIDED")


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's socket tables")
def test_it_holds_no_socket_but_loopback_ones():
    sitl = launch(Trial().orchard())
    try:
        while sitl.truth().time_s < 15:
            sitl.advance(), sitl.port.read()
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        held = {link.readlink().name for child in children for link in Path(f"/proc/{child}/fd").iterdir()}
        tables = [Path("/proc/net", name) for name in ("tcp", "udp", "tcp6", "udp6")]
        rows = [
            line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]
        ]
        assert {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in held} == {"0100007F"}
    finally:
        sitl.close()


def test_arducopter_has_every_parameter_of_the_files_with_the_type_that_they_give():
    with closing(launch(Trial().orchard())) as sitl:
        types = {}
        while sitl.truth().time_s < 30 and (missing := VALUES.keys() - types.keys() - {"BRD_SER2_RTSCTS"}):
            sitl.station.channel.mav.param_request_read_send(1, 1, min(missing).encode(), -1)
            sitl.advance(), sitl.port.read()
            if answer := sitl.station.latest.get("PARAM_VALUE"):
                types[answer.param_id] = answer.param_type
    # Only a board with flow-control pins has BRD_SER2_RTSCTS.
    assert {name: types.get(name) for name in VALUES} == {
        name: None if name == "BRD_SER2_RTSCTS" else type_of(name) for name in VALUES
    }
