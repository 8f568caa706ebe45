"""The work of `edge-fly check`: the preflight checks, and measurements for whoever builds the drone."""

from collections.abc import Callable
from pathlib import Path

from edge.common.files import write_whole
from edge.field.model import Field
from edge.vision.images import resized
from mission.cameras.csi import lens_advice
from mission.cameras.source import VIDEO_WIDTH_PX
from mission.onboard.card import LOGS, jpeg
from mission.onboard.devices import DeviceOptions, open_devices
from mission.onboard.dry_run import run_preflight
from mission.onboard.gauges import focus_scores, measure_load
from mission.onboard.gimbal_sweep import SweepRefused, describe_sweep, sweep_checks, sweep_gimbal
from mission.onboard.preflight import Check
from mission.onboard.service import Devices
from mission.onboard.snapshots import with_boxes
from mission.plan.plan import Plan

LOAD_S = 2.0
SNAPSHOT_NAME = "check.jpg"


def check_at_bench(
    plan: Plan,
    options: DeviceOptions,
    focus_s: float,
    sweep_corners: tuple[int, int] | None,
    tell: Callable[[str], None],
) -> list[Check]:
    """Measurements go to `tell` as they are made, since the builder turns the lens while watching them.

    The gimbal is swept only if `sweep_corners` describes the checkerboard to look for.
    """
    field = plan.survey.field
    with open_devices(options, field, tell) as devices:
        checks = run_preflight(plan, devices)
        if options.camera.startswith("csi:"):
            tell(lens_advice(options.camera.removeprefix("csi:"), field.camera))
        try:
            _measure_camera(devices, focus_s, tell)
            if sweep_corners:
                checks = checks + _sweep(field, devices, sweep_corners, options.camera_delay_s, tell)
        except TimeoutError as error:
            stopped = Check("camera", False, "Check the camera and its cable", str(error))
            checks = [*(check for check in checks if check.topic != stopped.topic), stopped]
    return checks


def _measure_camera(devices: Devices, focus_s: float, tell: Callable[[str], None]) -> None:
    load = measure_load(devices.camera, devices.detector, LOAD_S)
    tell(f"Speed: {load.frames_per_s:.1f} frames a second, detector {load.detector_ms:.0f} ms")
    tell(f"Memory: {load.own_mb:.0f} MB, helpers {load.helpers_mb:.0f} MB, free {load.free_mb:.0f} MB")
    best = 0
    for score in focus_scores(devices.camera, focus_s):
        best = max(best, score)
        tell(f"Focus: {score:3} (best {best:3}) {'#' * (score // 2)}")
    path = devices.card / LOGS / SNAPSHOT_NAME
    bushes = _save_snapshot(devices, path)
    tell(f"Snapshot: {path}, with {bushes} {'bush' if bushes == 1 else 'bushes'} boxed")


def _save_snapshot(devices: Devices, path: Path) -> int:
    """A full-size still, to judge the focus by, with the detector's boxes. Returns how many there are."""
    image = devices.camera.still().image
    height, width = image.shape[:2]
    bushes = devices.detector.detect(resized(image, VIDEO_WIDTH_PX, round(height * VIDEO_WIDTH_PX / width)))
    path.parent.mkdir(exist_ok=True)
    write_whole(path, jpeg(with_boxes(image, bushes.boxes_px.tolist(), VIDEO_WIDTH_PX)))
    return len(bushes)


def _sweep(
    field: Field,
    devices: Devices,
    corners: tuple[int, int],
    camera_delay_s: float,
    tell: Callable[[str], None],
) -> list[Check]:
    tell("Sweeping the gimbal for 20 s; keep clear of it, and keep the aircraft still")
    try:
        sweep = sweep_gimbal(field, devices, corners)
    except SweepRefused as refusal:
        return [Check("gimbal sweep", False, refusal.fix, refusal.why)]
    tell(describe_sweep(sweep))
    return sweep_checks(sweep, field.camera, camera_delay_s)
