"""A plan's folder: the plan itself, a map, and files for a ground station, a pilot or a DJI's app."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge.common.errors import InputError
from edge.common.numbers import ordinal
from edge.common.staging import staged
from edge.common.units import UNITS
from edge.common.versioned_json import to_json
from edge.field.rows import compass
from mission.plan.airspace import FENCE_CORNERS
from mission.plan.design import Choice, Outlook
from mission.plan.dji.briefing import Briefing
from mission.plan.dji.files import kmz_file, litchi_file
from mission.plan.ground_station import fence_items, qgc_file, route_items, waypoints_file
from mission.plan.map import draw_map
from mission.plan.plan import PLAN_NAME, Plan, read_plan
from mission.plan.sheet import instructions, photo_geometry
from mission.plan.transit import STEEPEST_BANK, safe_speed_m_s, transit_height_m

PLAN_FILES = re.compile(
    r"map\.svg|fence\.waypoints|sortie-\d+\.(plan|waypoints|kmz|csv)|samples\.kml|sheet\.html"
)


def write_plan(plan: Plan, folder: Path) -> list[Path]:
    """Replaces an earlier plan in the folder, and refuses to replace anything else."""
    files = _files(plan)
    if folder.is_file():
        raise InputError(f"--out {folder} is a file; give a folder.")
    earlier = sorted(path for path in folder.glob("*") if PLAN_FILES.fullmatch(path.name))
    if (folder / PLAN_NAME).exists():
        read_plan(folder)
    elif earlier:
        raise InputError(f"{earlier[0]} is not part of a plan and would be replaced; choose another folder.")
    with staged(folder, [path.name for path in earlier]) as staging:
        for name, content in files.items():
            (staging / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


def _files(plan: Plan) -> dict[str, str | bytes]:
    templates = Environment(
        loader=PackageLoader("mission.plan"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {"compass": compass, "ordinal": ordinal}
    field, briefing = plan.survey.field, Briefing.of(plan) if plan.drone else None
    shown = {"plan": plan, "field": field, "units": UNITS[field.units], "map": draw_map(plan)}
    files: dict[str, str | bytes] = {
        PLAN_NAME: to_json(plan),
        "map.svg": templates.get_template("map.svg").render(shown),
    }
    if plan.manual:
        shown |= {"instructions": instructions(plan), "briefing": briefing}
        files |= {name: templates.get_template(name).render(shown) for name in ("samples.kml", "sheet.html")}
    else:
        files["fence.waypoints"] = waypoints_file(fence_items(plan), plan.home)
        for number, sortie in enumerate(plan.sorties, 1):
            items = route_items(plan, sortie)
            files[f"sortie-{number}.plan"] = qgc_file(plan, items)
            files[f"sortie-{number}.waypoints"] = waypoints_file(items, plan.home)
    if briefing:
        for number, mission in enumerate(briefing.missions, 1):
            files[f"sortie-{number}.kmz"] = kmz_file(mission, briefing.drone, field.frame, templates)
            files[f"sortie-{number}.csv"] = litchi_file(mission, field.frame)
    return files


def describe(plan: Plan) -> list[str]:
    survey, field = plan.survey, plan.survey.field
    outlook, batteries = Outlook.of(plan), len(plan.sorties)
    minutes = sum(sortie.duration_s for sortie in plan.sorties) / 60
    lines = [f"{outlook.samples} {survey.sampling} samples, seed {survey.seed}"]
    if survey.sampling == "row":
        lines.append(f"About {outlook.bushes:,.0f} bushes in {outlook.photos:,.0f} photos")
    lines += [
        f"Flight time: {minutes:.0f} min on {batteries} {'battery' if batteries == 1 else 'batteries'}",
        f"Expected precision: ±{outlook.margin:.0%} at 95 % with {outlook.picks} picked bushes",
    ]
    if not plan.manual:
        height_m = transit_height_m(field.flight)
        speed_m_s = min(field.flight.speed_m_s, safe_speed_m_s(height_m, STEEPEST_BANK))
        lines.append(
            f"Transit: up to {speed_m_s:.2g} m/s and {height_m:.0f} m above the ground, "
            f"which clears banks of {math.degrees(math.atan(STEEPEST_BANK)):.0f} deg outside the blocks"
        )
    for block in field.blocks:
        geometry = photo_geometry(plan, block)
        lines.append(
            f"Block {block.name}: berries {geometry.berry_px:.0f} px across, "
            f"from {geometry.photo_height_m:.1f} m up and {geometry.distance_m:.1f} m to the side, "
            f"at {geometry.pitch_deg:.0f} deg"
        )
        sampled_m2 = sum(stratum.area_m2 for stratum in survey.strata if stratum.block == block.name)
        if block.outline and (left_out := 1 - sampled_m2 / block.outline.area_m2) >= 0.005:
            lines.append(f"  {left_out:.0%} of it is in or beside a keep-out or hole, and is not sampled")
    if not plan.manual and (corners := plan.airspace.corners) > FENCE_CORNERS:
        lines.append(f"The fence has {corners} corners; small autopilots hold {FENCE_CORNERS}")
    return [*lines, *_describe_missions(Briefing.of(plan))] if plan.drone else lines


def compare(choice: Choice) -> list[str]:
    """A table of the chosen design and its rivals, the most precise first."""
    chosen, units = Outlook.of(choice.plan), UNITS[choice.plan.survey.field.units]
    lines = [f"{'For the same batteries':40}{'Bushes':>7}{'Precision':>11}"]
    for each in sorted((chosen, *choice.others), key=lambda each: each.margin):
        design = f"{each.samples} points"
        if each.stretch_m:
            length = f"{each.stretch_m / units.length_m:.0f} {units.length}"
            design = f"{each.samples} rows of {length}, {'both sides' if each.both_sides else 'one side'}"
        precision = f"±{each.margin:.1%}"
        note = "chosen" if each is chosen else "" if each.enough_in_each_block else "too few in each block"
        lines.append(f"  {design:38}{each.bushes:7,.0f}{precision:>11}  {note}".rstrip())
    return lines


def _describe_missions(briefing: Briefing) -> Iterator[str]:
    mission = briefing.missions[0]
    yield (
        f"Transit: {mission.transit_height_m:.0f} m above take-off. "
        f"Return height: {mission.return_height_m:.0f} m. "
        f"Lost signal: {'return home' if mission.returns_if_link_lost else 'continue along the route'}"
    )
    if (rise_m := briefing.rise_cleared_m) is not None:
        yield f"With no ground_height, no block may rise more than {math.floor(rise_m)} m above take-off"
    yield "Follow the checklist in sheet.html. No DJI drone has flown one of these missions"
