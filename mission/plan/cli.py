"""edge-plan."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from edge.common.command import new_app, run
from edge.common.errors import InputError
from mission.plan.dji.drones import DRONES

app = new_app("Sample a field and plan its flight.")


@app.command(no_args_is_help=True)
def plan(
    field: Annotated[Path, Argument(metavar="FIELD.toml", help="The field file.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Where the plan and its map go.")] = None,
    sampling: Annotated[
        Literal["point", "row"] | None, Option(help="One bush a cell, or a row [default: the more precise].")
    ] = None,
    sides: Annotated[int | None, Option(min=1, max=2, help="Photograph rows from one side, or both.")] = None,
    batteries: Annotated[
        int | None, Option(min=1, max=50, help="How many to fill [default: as for 40 points].")
    ] = None,
    grid: Annotated[str | None, Option(metavar="MxN", help="Cells across and along each block.")] = None,
    samples: Annotated[int | None, Option(help="Equal cells in all, in place of --batteries.")] = None,
    seed: Annotated[int, Option(min=0, help="Another seed draws other bushes.")] = 1,
    manual: Annotated[bool, Option("--manual", help="Write KML and a sheet, to fly by hand.")] = False,
    drone: Annotated[
        str | None, Option(metavar="NAME", help=f"Write missions for a DJI: {', '.join(DRONES)}.")
    ] = None,
    starter: Annotated[bool, Option("--starter", help="Write FIELD.toml as an example to edit.")] = False,
) -> None:
    """Draw a stratified random sample of a field, and write the plan, a map and ground-station files."""
    from edge.field.file import read_field, write_starter

    if starter:
        write_starter(field)
        print(f"Wrote {field}. Edit it, then run: edge-plan {field} --out plan")
        return
    if out is None:
        raise InputError("say where the plan goes, with --out DIR.")
    if grid is not None and samples is not None:
        raise InputError("--grid and --samples both set the number of samples; give one.")
    if drone is not None and manual:
        raise InputError(
            "--drone writes missions that fly by themselves, and --manual is for a pilot; give one."
        )
    if drone is not None and sampling == "row":
        raise InputError("a DJI can't find each bush along a row; leave out --sampling row, or use --manual.")
    if sides == 2 and (manual or drone is not None or sampling == "point"):
        raise InputError(
            "only edge-fly's row samples can be photographed from both sides; leave out --sides 2."
        )
    is_chosen = not manual and drone is None and grid is None and samples is None
    if batteries is not None and not is_chosen:
        raise InputError(
            "--batteries sets the number of samples for edge-fly; "
            "leave it out with --samples, --grid, --manual or --drone."
        )

    from mission.plan.design import choose_plan
    from mission.plan.dji.plan import make_drone_plan
    from mission.plan.export import compare, describe, write_plan
    from mission.plan.plan import make_plan

    farm, size = read_field(field, print), samples if grid is None else _grid(grid)
    comparison = []
    if is_chosen:
        choice = choose_plan(farm, sampling, None if sides is None else sides == 2, batteries, seed)
        made, comparison = choice.plan, compare(choice)
    elif drone is None:
        sampling = sampling or ("row" if sides == 2 else "point")
        made = make_plan(farm, sampling, size, seed, manual, both_sides=sides == 2)
    else:
        made = make_drone_plan(farm, drone, size, seed)
    written = write_plan(made, out)
    print(
        *comparison, *describe(made), f"Wrote {written[0]} and {len(written) - 1} files beside it", sep="\n"
    )


def _grid(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise InputError(f'--grid is "{text}"; write cells across and along the rows, such as 5x8.')


def main() -> None:
    run(app)
