"""Every key of the field file: how it is typed, its limits and the attribute that it sets."""

import difflib
from collections.abc import Callable, Collection
from typing import Any

from edge.common.errors import InputError
from edge.common.units import ANGLE, AREA, DURATION, LENGTH, MASS, SHARE, SPEED, UNITS, Dimension
from edge.common.weights import Weights
from edge.field.frame import LatLon
from edge.field.model import SpotHeight
from edge.field.outline import check_position

MAX_SPOT_HEIGHTS = 1000

Parser = Callable[[Any, str], Any]
"""From what was typed, and its name for errors, to a value."""


def quantity(dimension: Dimension, least: str, most: str) -> Parser:
    def parse(typed: Any, name: str) -> float:
        value = dimension.parse(typed, name)
        if not dimension.parse(least, name) <= value <= dimension.parse(most, name):
            raise InputError(f'{name} is "{typed}"; it must be from {least} to {most}.')
        return value

    return parse


def number(kind: type, least: float, most: float) -> Parser:
    def parse(typed: Any, name: str) -> Any:
        if type(typed) not in (int, float) or not least <= typed <= most or kind(typed) != typed:
            noun = "whole number" if kind is int else "number"
            raise InputError(f"{name} is {typed!r}; write a {noun} from {least:,} to {most:,}, unquoted.")
        return kind(typed)

    return parse


def choice(*options: str | bool) -> Parser:
    def parse(typed: Any, name: str) -> Any:
        by_spelling = {str(option).lower(): option for option in options}
        if (spelling := str(typed).strip().lower()) not in by_spelling:
            raise InputError(f'{name} is "{typed}"; write one of {", ".join(by_spelling)}.')
        return by_spelling[spelling]

    return parse


def text(typed: Any, name: str) -> str:
    if type(typed) not in (str, int) or not str(typed).strip():
        raise InputError(f"{name} is {typed!r}; write some text in quotes.")
    return str(typed).strip()


def position(typed: Any, name: str) -> LatLon:
    """[latitude, longitude], or the same as one string, as a web map copies it."""
    try:
        lat, lon = map(float, typed.split(",") if isinstance(typed, str) else typed)
    except (TypeError, ValueError):
        raise InputError(f"{name} has {typed!r}; write [latitude, longitude] in decimal degrees.") from None
    check_position((lat, lon), name)
    return lat, lon


def list_of(parser: Parser) -> Parser:
    def parse(typed: Any, name: str) -> tuple[Any, ...]:
        if not isinstance(typed, list):
            raise InputError(f"{name} is {typed!r}; write a list in square brackets.")
        return tuple(parser(item, name) for item in typed)

    return parse


def boundary(typed: Any, name: str) -> Any:
    return typed if isinstance(typed, str) else list_of(position)(typed, name)


def names(typed: Any, name: str) -> tuple[str, ...]:
    """One name, or a list of them."""
    return tuple(text(each, name) for each in (typed if isinstance(typed, list) and typed else [typed]))


def shares(typed: Any, name: str) -> tuple[float, ...]:
    parts = list_of(quantity(SHARE, "0 %", "100 %"))(typed, name)
    if abs(sum(parts) - 1) > 0.011:
        raise InputError(f"{name} add up to {sum(parts):.0%}; make them add up to 100 %.")
    return tuple(part / sum(parts) for part in parts)


elevation = quantity(LENGTH, "-500 m", "5000 m")


def ground_height(typed: Any, name: str) -> Any:
    """One height, or a list of [latitude, longitude, height]."""

    def spot_height(spot: Any, name: str) -> SpotHeight:
        if not isinstance(spot, list) or len(spot) != 3:
            raise InputError(f'{name} has {spot!r}; write each point as [latitude, longitude, "12 m"].')
        return position(spot[:2], name), elevation(spot[-1], name)

    if not isinstance(typed, list):
        return elevation(typed, name)
    if not 3 <= len(typed) <= MAX_SPOT_HEIGHTS:
        raise InputError(
            f"{name} has {len(typed):,} points; give from 3 to {MAX_SPOT_HEIGHTS:,}, or one height."
        )
    return list_of(spot_height)(typed, name)


Keys = dict[str, tuple[str, Parser]]

FARM: Keys = {
    "name": ("name", text),
    "units": ("units", choice(*UNITS)),
    "weights": ("weights", choice(*Weights)),
}
PLACE: Keys = {"name": ("name", text), "boundary": ("boundary", boundary), "feature": ("feature", names)}
KEEP_OUT: Keys = PLACE | {"margin": ("margin_m", quantity(LENGTH, "0.5 m", "500 m"))}
BLOCK: Keys = PLACE | {
    "holes": ("holes", list_of(list_of(position))),
    "area": ("area_m2", quantity(AREA, "1 m2", "100000 ha")),
    "row_bearing": ("row_bearing_deg", quantity(ANGLE, "-360 deg", "360 deg")),
    "row_points": ("row_points", list_of(position)),
    "row_spacing": ("row_spacing_m", quantity(LENGTH, "0.5 m", "12 m")),
    **dict.fromkeys(("bush_spacing", "vine_spacing"), ("bush_spacing_m", quantity(LENGTH, "0.2 m", "6 m"))),
    **dict.fromkeys(("bushes", "vines"), ("bushes", number(int, 1, 100_000_000))),
    "fruit": ("fruit", choice("blueberry", "grape")),
    "canopy_height": ("canopy_height_m", quantity(LENGTH, "0.2 m", "6 m")),
    "ground_height": ("ground_height_m", ground_height),
    "hedge": ("hedge", choice(True, False)),
    "cultivar": ("cultivar", text),
    "berry_weight": ("berry_weight_kg", quantity(MASS, "0.1 g", "20 g")),
    "calibration": ("calibration", text),
    "pvr": ("pvr", number(float, 0.1, 100)),
    "pickings": ("picking_shares", shares),
    "pack_out": ("pack_out", quantity(SHARE, "1 %", "100 %")),
}
FLIGHT: Keys = {
    "height": ("height_m", quantity(LENGTH, "1 m", "120 m")),
    "distance": ("distance_m", quantity(LENGTH, "0.3 m", "30 m")),
    "clearance": ("clearance_m", quantity(LENGTH, "0 m", "30 m")),
    "speed": ("speed_m_s", quantity(SPEED, "0.2 m/s", "20 m/s")),
    "battery_time": ("battery_time_s", quantity(DURATION, "1 min", "10 h")),
    "fence_margin": ("fence_margin_m", quantity(LENGTH, "0 m", "500 m")),
    "search_radius": ("search_radius_m", quantity(LENGTH, "0.5 m", "20 m")),
    "hedge_length": ("hedge_length_m", quantity(LENGTH, "0.3 m", "10 m")),
    "home": ("home", position),
    "home_height": ("home_height_m", elevation),
}
CAMERA: Keys = {
    "width_px": ("width_px", number(int, 160, 20_000)),
    "height_px": ("height_px", number(int, 120, 20_000)),
    "focal_px": ("focal_px", number(float, 100, 100_000)),
    "field_of_view": ("field_of_view_deg", quantity(ANGLE, "5 deg", "150 deg")),
    "exposure": ("exposure_s", quantity(DURATION, "0.01 ms", "100 ms")),
    "mount": ("mount", choice("gimbal", "servo", "fixed")),
    "fixed_pitch": ("fixed_pitch_deg", quantity(ANGLE, "-90 deg", "0 deg")),
    "pitch_offset": ("pitch_offset_deg", quantity(ANGLE, "-45 deg", "45 deg")),
    "settling_time": ("settling_time_s", quantity(DURATION, "0 s", "10 s")),
    "stills": ("stills", choice("onboard", "trigger")),
    "still_interval": ("still_interval_s", quantity(DURATION, "0.3 s", "5 s")),
}


def parse_table(table: Any, keys: Keys, where: str, sections: Collection[str] = ()) -> dict[str, Any]:
    """A table's values by attribute name. `sections` are keys that the caller reads itself."""
    if not isinstance(table, dict):
        raise InputError(f"{where} must be one table of keys, under a heading in square brackets.")
    values = {}
    for key, typed in table.items():
        if key in keys:
            attribute, parser = keys[key]
            if attribute in values:
                twins = [other for other in table if keys.get(other) == keys[key]]
                raise InputError(f"{where}: {' and '.join(twins)} mean the same; keep one.")
            values[attribute] = parser(typed, f"{where}: {key}")
        elif key not in sections:
            raise InputError(f'{where}: "{key}" is not a key here; {_advice(key, [*keys, *sections])}')
    return values


def _advice(key: str, known: list[str]) -> str:
    homes = {"above the first heading": FARM | BLOCK, "under [flight]": FLIGHT, "under [camera]": CAMERA}
    # Other files borrow some of these keys, and have no such headings.
    in_field_file = any(keys.keys() <= set(known) for keys in (PLACE, FLIGHT, CAMERA))
    if in_field_file and (home := next((home for home, keys in homes.items() if key in keys), None)):
        return f"move it {home}."
    if close := difflib.get_close_matches(key.lower(), known, 1):
        return f'did you mean "{close[0]}"?'
    return f"the keys are {', '.join(known)}."
