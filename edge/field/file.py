"""Reading field.toml, and writing a starter."""

import math
import tomllib
from importlib import resources
from itertools import combinations
from pathlib import Path

import numpy as np

from edge.common.errors import InputError
from edge.common.files import write_whole
from edge.common.text import read_text
from edge.common.units import units_of
from edge.field import keys
from edge.field.frame import LatLon, LocalFrame
from edge.field.model import Block, CameraSettings, Field, FlightSettings, KeepOut
from edge.field.outline import MAX_SPAN_M, Outline
from edge.field.places import Note, Places, Values, no_notes

# A block that gives one of a pair overrides the farm's default for the other.
ALTERNATIVES = (("row_bearing_deg", "row_points"), ("calibration", "pvr"))
OF_ONE_FRUIT = ("cultivar", "berry_weight_kg", "calibration", "pvr", "picking_shares", "pack_out")
NOT_INHERITED = {"bushes": "bushes", "area_m2": "area", "holes": "holes", "feature": "feature"}


def write_starter(path: Path) -> None:
    """A commented field file to edit."""
    if path.exists():
        raise InputError(f"{path} exists already; choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, resources.files("edge.field").joinpath("starter.toml").read_bytes())


def read_toml(path: Path) -> Values:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path}: {error}; put text and quantities in straight quotes, as in row_spacing = "10 ft", '
            "and use / in paths."
        ) from None


def read_place(values: Values, path: Path, where: str) -> Outline:
    """The outline that a table of the file at `path` gives by its `boundary` and `feature`."""
    return Places(path.parent).area(values, where)


def read_field(path: Path, note: Note = no_notes) -> Field:
    table, places = read_toml(path), Places(path.parent, note)
    farm = keys.parse_table(
        table, keys.BLOCK | keys.FARM, str(path), ("block", "keep_out", "flight", "camera")
    )
    name, units = farm.pop("name", path.stem), farm.pop("units", None)
    weights = farm.pop("weights", Field.weights)
    # Before the blocks, so that a pond in the boundary file is not taken for one.
    keep_outs = tuple(
        KeepOut(values["name"], places.keep_out(values, f'{path}: keep_out "{values["name"]}"'))
        for values in tables_under(table, "keep_out", keys.KEEP_OUT, path)
    )
    own_values = _blocks_values(table, farm, name, places, path)
    if "fruit" not in farm and len({own.get("fruit") for own in own_values}) > 1:
        raise InputError(
            f"{path}: the blocks differ in fruit; name the main one above the first heading, "
            'as fruit = "blueberry".'
        )
    for attribute, key in NOT_INHERITED.items():
        if attribute in farm and len(own_values) > 1:
            raise InputError(f"{path}: {key} describes one block and there are several; put it under each.")
    spacings = [part["row_spacing"] for part in (table, *table.get("block", ())) if "row_spacing" in part]
    field = Field(
        name,
        tuple(_block(_inherited(own, farm), places, path) for own in own_values),
        keep_outs,
        FlightSettings(**keys.parse_table(table.get("flight", {}), keys.FLIGHT, f"{path}: [flight]")),
        _camera(keys.parse_table(table.get("camera", {}), keys.CAMERA, f"{path}: [camera]"), path),
        units or units_of(spacings[0]),
        weights,
    )
    _check_layout(field, path)
    places.note_unused()
    return field


def tables_under(table: Values, section: str, known: keys.Keys, path: Path) -> list[Values]:
    """The values of each [[section]]. One with no name is given its number."""
    if not isinstance(tables := table.get(section, []), list):
        raise InputError(f"{path}: write the heading as [[{section}]], with two brackets.")
    return [
        {"name": str(number)} | keys.parse_table(each, known, f"{path}: {section} {number}")
        for number, each in enumerate(tables, 1)
    ]


def _blocks_values(table: Values, farm: Values, name: str, places: Places, path: Path) -> list[Values]:
    """Each block's own values. With no [[block]], each field of the boundary file is one."""
    if typed := tables_under(table, "block", keys.BLOCK, path):
        return [own | {"is_named": "name" in each} for own, each in zip(typed, table["block"], strict=True)]
    if not isinstance(farm.get("boundary"), str) or "feature" in farm:
        return [{"name": name}]
    fields = places.map_file(farm["boundary"]).blocks(f"{path} ({farm['boundary']})")
    return [
        {"name": own_name if own_name and len(fields) > 1 else name, "features": features}
        for own_name, features in fields.items()
    ]


def _inherited(own: Values, farm: Values) -> Values:
    overridden = {key for pair in ALTERNATIVES if own.keys() & set(pair) for key in pair}
    if "fruit" in farm and own.get("fruit", farm["fruit"]) != farm["fruit"]:
        overridden.update(OF_ONE_FRUIT)
    return {key: value for key, value in farm.items() if key not in overridden} | own


def _block(values: Values, places: Places, path: Path) -> Block:
    where = f'{path}: block "{values["name"]}"'
    drawing = places.block(values, where)
    outline = drawing.outline
    for pair in ALTERNATIVES:
        if values.keys() >= set(pair):
            raise InputError(f"{where} has both {pair[0].removesuffix('_deg')} and {pair[1]}; keep one.")
    if "row_points" in values:
        values["row_bearing_deg"] = _bearing_deg(values["row_points"], outline, where)
    if "row_bearing_deg" not in values:
        raise InputError(f'{where} has no row direction; add row_bearing = "15 deg", or row_points.')
    if "row_spacing_m" not in values:
        raise InputError(f'{where} has no row_spacing; add one, such as "10 ft" or "3 m".')
    if not values.keys() & {"bushes", "bush_spacing_m"}:
        raise InputError(f'{where} has no bush count; add bush_spacing = "3 ft", or bushes = 5000.')
    if "calibration" in values:
        values["calibration"] = str((path.parent / values["calibration"]).resolve())
    values["row_bearing_deg"] %= 360
    values["canopy_height_guessed"] = "canopy_height_m" not in values
    for used in ("boundary", "feature", "features", "is_named", "holes", "row_points"):
        values.pop(used, None)
    return Block(**{"area_m2": drawing.area_m2, **values}, outline=outline)


def _bearing_deg(points: tuple[LatLon, ...], outline: Outline, where: str) -> float:
    if len(points) == 2:
        ends_m = LocalFrame(outline.first_corner).ne_from_latlon(points)
        north_m, east_m = ends_m[1] - ends_m[0]
        if math.hypot(north_m, east_m) >= 5 and np.abs(ends_m).max() < MAX_SPAN_M:
            return math.degrees(math.atan2(east_m, north_m))
    raise InputError(f"{where}: row_points must be two points on one of its rows, at least 5 m apart.")


def _camera(values: Values, path: Path) -> CameraSettings:
    lens = values.keys() & {"focal_px", "field_of_view_deg"}
    size = values.keys() & {"width_px", "height_px"}
    if len(lens) == 2 or (size and (len(size), len(lens)) != (2, 1)):
        raise InputError(f"{path}: [camera] needs width_px, height_px and one of focal_px and field_of_view.")
    if view_deg := values.pop("field_of_view_deg", None):
        width_px = values.get("width_px", CameraSettings.width_px)
        values["focal_px"] = width_px / 2 / math.tan(math.radians(view_deg / 2))
    return CameraSettings(**values)


def _check_layout(field: Field, path: Path) -> None:
    blocks = [(block.name, block.outline) for block in field.blocks if block.outline]
    places = [(f'block "{name}"', outline.first_corner) for name, outline in blocks]
    places += [(f'keep_out "{zone.name}"', zone.outline.first_corner) for zone in field.keep_outs]
    places += [("home", field.flight.home)] if field.flight.home else []
    for name, point in places:
        if (distance_m := np.hypot(*field.frame.ne_from_latlon(point))) > MAX_SPAN_M:
            raise InputError(
                f"{path}: {name} is {distance_m / 1000:,.0f} km from {places[0][0]}; "
                "check for a lost sign or swapped latitude and longitude."
            )
    shapes = [(name, outline.shape(field.frame)) for name, outline in blocks]
    for (name, shape), (other_name, other) in combinations(shapes, 2):
        if name.casefold() == other_name.casefold():
            raise InputError(f'{path}: two blocks are named "{name}"; give each its own name.')
        # Edges traced by hand overlap a little.
        if shape.intersection(other).area > 0.05 * min(shape.area, other.area):
            raise InputError(
                f'{path}: blocks "{name}" and "{other_name}" overlap, so their fruit would count twice; '
                "give each its own boundary. If one is a pond or a building, make it a [[keep_out]]."
            )
