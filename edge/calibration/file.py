"""calibration.json, which holds a calibration for each cultivar."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.calibration.calibration import Calibration, has_berries
from edge.common.errors import InputError
from edge.common.versioned_json import from_json, to_json
from edge.photos.blueberry import BLUEBERRY
from edge.photos.fruit import Fruit

VERSION = 4
PICKED_NAME, HARVEST_NAME = "calibration.json", "calibration-harvest.json"


@dataclass(frozen=True, kw_only=True)
class _File:
    format: str = "berryscout calibration"
    version: int = VERSION
    calibrations: tuple[Calibration, ...]


def calibrations_json(calibrations: Sequence[Calibration]) -> bytes:
    return to_json(_File(calibrations=tuple(calibrations)), indent=1)


def read_calibrations(path: Path, fruit: Fruit = BLUEBERRY) -> tuple[Calibration, ...]:
    """The file's calibrations of this fruit; an error if it has none."""
    calibrations = _read_all(path)
    if not (own := tuple(each for each in calibrations if each.fruit == fruit.name)):
        raise InputError(
            f"{path}: this is a {calibrations[0].fruit} calibration, "
            f"and {fruit.command} needs a {fruit.name} "
            f"one; pick some {fruit.plants}, and pass them with --picked."
        )
    return own


def added_to_file(path: Path, new: Sequence[Calibration]) -> list[Calibration]:
    """The new calibrations, with all that the file holds and they do not replace."""
    earlier = _read_all(path) if path.exists() else ()
    merged = [each for each in earlier if not any(calibration.replaces(each) for calibration in new)]
    return [*new, *merged]


def _read_all(path: Path) -> tuple[Calibration, ...]:
    if not path.is_file():
        raise InputError(
            f"{path}: no such calibration file; give its present path with --calibration or --field."
        )
    stored = from_json(_File, path.read_bytes(), "calibration", path, VERSION)
    if not stored.calibrations or not all(
        has_berries(each.harvests or each.picks) for each in stored.calibrations
    ):
        raise InputError(f"{path}: it holds no picked berries; make it again with --picked.")
    return stored.calibrations
