"""edge-count, and the same command for another fruit."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from edge.common.command import BackendOption, WeightsOption, new_app, run
from edge.common.progress import progress_bar
from edge.common.units import units_of
from edge.count.options import Options
from edge.photos.blueberry import BLUEBERRY
from edge.photos.fruit import Fruit
from edge.photos.method import Region

SUMMARY = "Count the berries in drone photos and estimate the yield."


def option(text: str, metavar: str = "FILE", *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False, **settings)


def count_command(fruit: Fruit, summary: str) -> Callable[..., None]:
    plant_options = dict.fromkeys([f"--{fruit.plants}", "--bushes"])

    def count(
        cards: Annotated[
            list[Path], typer.Argument(metavar="CARD...", help="Cards, or any folders of photos.")
        ],
        out: Annotated[Path, option("Folder for the results.", "DIR")],
        field: Annotated[Path | None, option("The field file; a flight record carries its own.")] = None,
        area: Annotated[
            str | None, option("Without a field file: the area, as 4.2ac or 1.7ha.", "SIZE")
        ] = None,
        bushes: Annotated[int | None, option("With --area: the living plants.", "N", *plant_options)] = None,
        plan: Annotated[
            list[Path] | None, option("A plan.json that a pilot flew by hand; repeat for each.")
        ] = None,
        picked: Annotated[
            Path | None,
            option(f"CSV of picked {fruit.plants}; writes calibration.json [default: DIR/picked.csv]."),
        ] = None,
        calibration: Annotated[
            Path | None, option("A calibration from an earlier run; --picked updates it.")
        ] = None,
        pvr: Annotated[float | None, option("Picked berries for each one seen from one side.", "X")] = None,
        berry_weight: Annotated[str | None, option("Of one ripe berry, as 1.8g.", "WEIGHT")] = None,
        harvest: Annotated[
            Path | None, option("CSV of the harvest's weights, to score and recalibrate.")
        ] = None,
        temperatures: Annotated[
            Path | None,
            option("Daily temperatures, for the picking dates.", hidden=fruit.ripe_class is None),
        ] = None,
        overrides: Annotated[Path | None, option("CSV of corrections [default: DIR/overrides.csv].")] = None,
        region: Annotated[
            Region, typer.Option(help=f"Search the {fruit.plant}'s box, filter by it, or count all.")
        ] = Region.CROP,
        boxes: Annotated[bool, typer.Option("--boxes", help="Also write berries.csv.")] = False,
        weights: WeightsOption = None,
        berry_model: Annotated[Path | None, option(f"Your own ONNX {fruit.name} model.")] = None,
        bush_model: Annotated[
            Path | None, option("Your own ONNX bush detector.", hidden=not fruit.has_plant_model)
        ] = None,
        backend: BackendOption = "auto",
        workers: Annotated[
            int | None, option("Photos at once [default: the cores, up to 8].", "N", min=1)
        ] = None,
        cluster: Annotated[str | None, option("A Dask scheduler to count on.", "ADDRESS")] = None,
    ) -> None:
        from edge.count.job import count_cards
        from edge.field.keys import BLOCK
        from edge.report.wording import answer_lines

        def checked(key: str, typed: object) -> Any:
            return None if typed is None else BLOCK[key][1](typed, "--" + key.replace("_", "-"))

        options = Options(
            fruit=fruit,
            field=field,
            plan=plan[0] if plan and len(plan) == 1 else plan,
            area_m2=checked("area", area),
            bushes=checked(fruit.plants, bushes),
            picked=picked,
            calibration=calibration,
            pvr=checked("pvr", pvr),
            harvest=harvest,
            temperatures=temperatures,
            overrides=overrides,
            berry_weight_kg=checked("berry_weight", berry_weight),
            units=area and units_of(area),
            region=region,
            boxes=boxes,
            weights=weights,
            berry_model=berry_model,
            bush_model=bush_model,
            backend=backend,
            workers=workers,
            cluster=cluster,
        )
        try:
            with progress_bar() as progress:
                results = count_cards(cards, out, options, progress)
        except KeyboardInterrupt:
            print("Stopped. Run the same command again to carry on from here.", file=sys.stderr)
            raise typer.Exit(1) from None
        print(*answer_lines(results), f"Report: {out / 'report.html'}", sep="\n")

    count.__doc__ = f"{summary} The cards are only read."
    return count


app = new_app(SUMMARY)
app.command(no_args_is_help=True)(count_command(BLUEBERRY, SUMMARY))


def main() -> None:
    run(app)
