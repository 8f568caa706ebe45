"""How photos are to be counted, and how they were. Imports nothing heavy, so that --help is quick."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from edge import __version__
from edge.common.weights import Weights
from edge.photos.fruit import Fruit

COUNTING_REVISION = 3
"""Raise it with any change of code that moves a count, so that older calibrations and cached counts are not
used.
"""


class Region(StrEnum):
    """The part of a photo whose berries are counted."""

    CROP = "crop"
    """Look for berries only inside the bush's box."""
    FILTER = "filter"
    """Look everywhere, and keep those inside the box."""
    WHOLE = "whole"


@dataclass(frozen=True)
class CountSettings:
    """The user's choices that can move a count. A model of None is the shipped one."""

    fruit: Fruit
    region: Region = Region.CROP
    berry_model: Path | None = None
    bush_model: Path | None = None
    backend: str = "auto"
    weights: Weights = Weights.STANDARD


@dataclass(frozen=True)
class Method:
    """All that a count depends on, besides the photo and its box. Models are named by their SHA-256."""

    fruit: str
    region: Region
    berry_model: str
    bush_model: str | None
    confidence: float
    backend: str
    version: str = __version__
    counting_revision: int = COUNTING_REVISION
