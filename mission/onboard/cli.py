"""The edge-fly command: its options, and what it prints."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from edge.common.command import BackendOption, WeightsOption, new_app, run
from edge.common.errors import InputError

app = new_app("Fly a plan from the drone's own computer.")

PlanPath = Annotated[
    Path, Argument(metavar="PLAN", help="The folder that edge-plan wrote, or a card that holds it.")
]
Connect = Annotated[
    str,
    Option(metavar="URL", help="/dev/ttyTHS1,921600 or tcp:HOST:PORT, udpin:HOST:PORT, udpout:HOST:PORT."),
]
CameraName = Annotated[
    str,
    Option(
        metavar="SOURCE", help="csi:imx477, csi:imx219, gst:PIPELINE, a USB camera's number, a URL or a file."
    ),
]
CardPath = Annotated[Path, Option(metavar="DIR", help="Where photos, the record and logs go.")]
System = Annotated[int, Option(min=1, max=199, help="The autopilot's SYSID_THISMAV, or MAV_SYSID in 4.7.")]
Delay = Annotated[
    float, Option(min=0, max=0.5, metavar="SECONDS", help="From exposure until a frame arrives.")
]
Corners = Annotated[str, Option(metavar="MxN", help="The checkerboard's inner corners.")]
BushModel = Annotated[Path | None, Option(metavar="ONNX", help="In place of the shipped bush detector.")]


@app.command("run")
def run_service(
    plan: PlanPath,
    connect: Connect,
    camera: CameraName,
    card: CardPath,
    arm: Annotated[
        bool, Option("--arm", help="Arm and take off without the pilot, once after each power-on.")
    ] = False,
    shadow: Annotated[
        bool, Option("--shadow", help="Only log and save frames, while the pilot flies.")
    ] = False,
    system: System = 1,
    camera_delay: Delay = 0.05,
    weights: WeightsOption = None,
    bush_model: BushModel = None,
    backend: BackendOption = "auto",
) -> None:
    """Wait for the pilot to arm in GUIDED, then fly one battery's worth of the plan."""
    if arm and shadow:
        raise InputError("--shadow never commands the aircraft, so it can't arm it; leave out --arm.")
    from mission.onboard.devices import DeviceOptions, fly_on_devices
    from mission.plan.plan import read_plan

    options = DeviceOptions(connect, camera, card, system, camera_delay, bush_model, backend)
    fly_on_devices(read_plan(plan).with_weights(weights), options, arm, shadow, _print_now)


@app.command()
def check(
    plan: PlanPath,
    connect: Connect,
    camera: CameraName,
    card: CardPath,
    system: System = 1,
    camera_delay: Delay = 0.05,
    weights: WeightsOption = None,
    bush_model: BushModel = None,
    backend: BackendOption = "auto",
    focus: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to show the focus score.")] = 2,
    sweep: Annotated[
        bool,
        Option(
            "--sweep", help="Move the gimbal, to measure its direction, lag and offset. Nothing else moves."
        ),
    ] = False,
    corners: Corners = "9x6",
) -> None:
    """Test the link, parameters, fence, camera, gimbal, model and card, and save a snapshot on the card."""
    from mission.onboard.bench import check_at_bench
    from mission.onboard.devices import DeviceOptions
    from mission.plan.plan import read_plan

    options = DeviceOptions(connect, camera, card, system, camera_delay, bush_model, backend)
    board = _pair(corners, "--corners 9x6") if sweep else None
    checks = check_at_bench(read_plan(plan).with_weights(weights), options, focus, board, _print_now)
    for each in checks:
        print(f"ok    {each.topic}" if each.passed else f"FAIL  {each.topic}: {each.why}. {each.fix}.")
    raise Exit(not all(each.passed for each in checks))


@app.command()
def calibrate(
    source: Annotated[str, Argument(help="A folder of checkerboard photos, or a camera as for --camera.")],
    corners: Corners = "9x6",
    size: Annotated[
        str | None,
        Option(metavar="WxH", help="Of a camera's pictures. [default: a CSI camera's largest, or 4032x3040]"),
    ] = None,
) -> None:
    """Measure the lens, and print the field file's camera settings."""
    from mission.cameras.lens import measure_lens_of

    size_px = _pair(size, "--size 3840x2160") if size else None
    lens = measure_lens_of(source, _pair(corners, "--corners 9x6"), size_px, _print_now)
    print(f"# From {lens.views} pictures, fitted to {lens.fit_error_px:.2f} px.")
    print(f"# Distortion, which is not corrected, bends the sides by {lens.edge_error_deg:.1f} degrees.")
    print(f"[camera]\nwidth_px = {lens.camera.width_px}\nheight_px = {lens.camera.height_px}")
    print(f"focal_px = {lens.camera.focal_px:.0f}")


@app.command()
def replay(
    card: Annotated[Path, Argument(metavar="CARD", help="A card, or one of its logs' folders.")],
) -> None:
    """Run logged flights through the controller again, and compare its commands."""
    from mission.onboard.replay import replay_card

    replays = replay_card(card)
    for each in replays:
        print(
            f"{each.log.parent}: {each.steps} steps, "
            + (each.difference or f"all {each.commands} commands match")
        )
    raise Exit(any(each.difference for each in replays))


@app.command()
def review(
    card: Annotated[Path, Argument(metavar="CARD", help="The folder that was edge-fly's --card.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where review.html goes.")],
) -> None:
    """Write one offline page that shows what the flights on a card saw and did."""
    from mission.onboard.review.page import write_review

    print(write_review(card, out))


def _print_now(text: str) -> None:
    print(text, flush=True)


def _pair(text: str, example: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"(\d{1,5}) *[xX×] *(\d{1,5})", text)
    if not numbers or min(map(int, numbers.groups())) < 3:
        raise InputError(f'"{text}" is not two whole numbers of 3 or more; write it as in {example}.')
    return int(numbers[1]), int(numbers[2])


def main() -> None:
    run(app)
