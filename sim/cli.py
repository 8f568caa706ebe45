"""edge-sim."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from edge.common.command import BackendOption, WeightsOption, new_app, run
from edge.common.cores import usable_cores
from edge.common.errors import InputError
from edge.common.staging import require_new
from edge.common.weights import Weights
from sim.flight.faults import Fault, parse_fault

if TYPE_CHECKING:
    from sim.flight.aircraft import AircraftMaker
    from sim.flight.harness import InjectedFault
    from sim.results import Scored

app = new_app("Simulated orchards, vineyards, cameras and autopilots.")
say = partial(print, flush=True)

Out = Annotated[Path, Option(metavar="DIR")]
Picks = Annotated[int, Option(min=0, help="Bushes picked to calibrate the count.")]
Ardupilot = Annotated[Path | None, Option(metavar="BINARY", help="Fly this ArduCopter SITL.")]
Connect = Annotated[str | None, Option(metavar="URL", help="Fly a SITL that is already running.")]
TruthLink = Annotated[str | None, Option(metavar="URL", help="A second link to that SITL.")]
FaultName = Annotated[
    str | None,
    Option(
        metavar="NAME[@K]", help=f"Strikes at the Kth sample flown [default: 2]. One of {', '.join(Fault)}."
    ),
]
SCENES = {
    "orchard": ("sim.scene.dataset", 50),
    "overhead": ("sim.scene.overhead", 100),
    "side": ("sim.scene.side", 100),
    "fruit": ("sim.scene.fruit.dataset", 1000),
    "vine": ("sim.scene.vine.dataset", 96),
    "cane": ("sim.scene.cane", 700),
    "spectral": ("sim.scene.spectral", 12),
}


@app.command()
def demo(
    out: Out,
    seed: Annotated[int, Option(min=0, help="Of the orchard, the weather and the sample.")] = 1,
    sampling: Literal["point", "row"] = "point",
    samples: Annotated[int | None, Option(min=2, max=200, help="[default: 12 points or 4 rows]")] = None,
    picks: Picks = 6,
    ardupilot: Ardupilot = None,
    connect: Connect = None,
    truth: TruthLink = None,
    fault: FaultName = None,
    weights: WeightsOption = None,
    backend: BackendOption = "auto",
) -> None:
    """Plan, fly, count and score on a generated orchard."""
    aircraft_for, injected = _aircraft_maker(ardupilot, connect, truth), _injected(fault)

    from sim.demo import run_demo
    from sim.flight.trial import Trial

    trial = Trial(
        seed,
        sampling,
        samples or (12 if sampling == "point" else 4),
        fault=injected,
        both_sides=sampling == "row",
        weights=weights or Weights.STANDARD,
    )
    _show(run_demo(out, trial, picks, aircraft_for, say, backend))


@app.command()
def fly(
    plan: Annotated[Path, Argument(metavar="PLAN", help="The folder that edge-plan wrote.")],
    out: Out,
    world: Annotated[
        Path | None, Option(metavar="FILE", help="How the truth differs from the field file.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the orchard and the weather.")] = 1,
    picks: Picks = 6,
    fault: FaultName = None,
    ardupilot: Ardupilot = None,
    connect: Connect = None,
    truth: TruthLink = None,
    weights: WeightsOption = None,
    backend: BackendOption = "auto",
) -> None:
    """Rehearse your own plan over an orchard grown on its blocks, then count and score."""
    aircraft_for, injected = _aircraft_maker(ardupilot, connect, truth), _injected(fault)

    from mission.plan.plan import read_plan
    from sim.flight.world import World, read_world
    from sim.rehearsal import rehearse

    loaded, real = read_plan(plan).with_weights(weights), read_world(world) if world else World()
    _show(rehearse(loaded, out, real, seed, picks, injected, aircraft_for, say, backend))


def _aircraft_maker(ardupilot: Path | None, connect: str | None, truth: str | None) -> "AircraftMaker":
    if bool(connect) != bool(truth) or (connect and ardupilot):
        raise InputError("give either --ardupilot BINARY, or both --connect URL and --truth URL.")

    from sim.flight.aircraft import LockStep
    from sim.flight.sitl import Sitl

    if connect and truth:
        return partial(Sitl.connect, url=connect, truth_url=truth)
    return partial(Sitl.launch, binary=ardupilot) if ardupilot else LockStep


def _injected(text: str | None) -> "InjectedFault | None":
    if text is None:
        return None
    fault, sample = parse_fault(text)

    from sim.flight.harness import InjectedFault

    return InjectedFault(fault, finished=sample - 1)


def _show(result: "Scored") -> None:
    say("", *_summary(result.score), sep="\n")
    if result.report:
        say(f"Report:    {result.report}")


def _summary(score: dict[str, Any]) -> list[str]:
    true, estimate = score["true_berries_per_acre"], score["estimated_berries_per_acre"]
    ending = f"landed {score['home_distance_m']:.1f} m from home" if score["landed"] else "still flying"
    lines = [
        f"Flight:    {score['samples_captured']} of {score['samples_planned']} samples "
        f"in {score['flight_s']:.0f} s; {' then '.join(score['modes'])}; {ending}"
    ]
    if not score["modes"]:
        lines = ["Flight:    it did not take off"]
    elif score["min_clearance_m"] is not None:
        lines.append(
            f"Safety:    {score['min_clearance_m']:.1f} m clear at least; "
            f"{score['keep_out_s']:.0f} s over keep-outs"
        )
    if score["trouble"]:
        lines.append(f"Trouble:   {score['trouble']}")
    low, high = score["low"], score["high"]
    if estimate:
        interval = "no interval" if low is None else f"95 % interval {low:,.0f} to {high:,.0f}"
        lines.append(f"Estimate:  {estimate:,.0f} berries an acre ({estimate / true - 1:+.1%}; {interval})")
    elif low is not None:
        lines.append(f"Estimate:  {low:,.0f} to {high:,.0f} berries an acre, with no calibration")
    bushes = f"{score['true_bushes']:,} bushes"
    if score["estimated_bushes"]:
        bushes += f" (estimated: {score['estimated_bushes']:,.0f})"
    return [*lines, f"Truth:     {true:,.0f} berries an acre on {bushes}"]


@app.command()
def autopilot(
    port: Annotated[int, Option(min=0, max=65535, help="TCP, on loopback only.")] = 5760,
    firmware: Annotated[Literal["4.6", "4.7"], Option(help="Whose parameter names it has.")] = "4.6",
) -> None:
    """The stand-in autopilot alone, in real time, for any MAVLink client."""
    from edge.field.frame import LocalFrame
    from sim.autopilot.copter import Copter
    from sim.autopilot.server import DEFAULT_HOME, StandIn, serve

    with suppress(KeyboardInterrupt):
        serve(StandIn(Copter(firmware=firmware), LocalFrame(DEFAULT_HOME)), port, say)


@app.command()
def dataset(
    out: Out,
    scene: Literal["orchard", "overhead", "side", "fruit", "vine", "cane", "spectral"] = "orchard",
    count: Annotated[
        int | None,
        Option(
            "--count",
            "--orchards",
            min=1,
            help="[default: 50 orchards, 100 overhead or side, 1000 fruit, 96 vines, 700 canes, 12 spectral]",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    workers: Annotated[int | None, Option(min=1, help="[default: one a core]")] = None,
    backgrounds: Annotated[
        Path | None,
        Option(metavar="DIR", help="For --scene fruit: photos with no berries, to show behind it."),
    ] = None,
) -> None:
    """Rendered, labelled folders for training and evaluation."""
    if backgrounds and scene != "fruit":
        raise InputError("--backgrounds is only for --scene fruit.")
    if scene != "orchard":  # which guards its own two folders
        require_new(out)
    module, usual_count = SCENES[scene]
    extra = {"backgrounds": backgrounds} if backgrounds else {}
    import_module(module).write_dataset(out, count or usual_count, seed, workers or usable_cores(), **extra)
    say(f"Wrote {out / 'bush'} and {out / 'berry'}" if scene == "orchard" else f"Wrote {out}")


def main() -> None:
    run(app)
