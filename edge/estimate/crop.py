"""What a block or a farm holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from edge.estimate.uncertain import Estimate, total


@dataclass(frozen=True)
class Crop:
    """The fruit on an area of bushes, in berries and by weight."""

    area_m2: float
    bushes: float
    berries: Estimate
    ripe: Estimate
    """The berries that are ripe now."""
    weight_kg: Estimate | None
    """The weight once all of it is ripe. None without the grower's berry weight."""
    ripe_kg: Estimate
    calibrated: bool
    picked_kg: float = 0.0
    """The weight that had come off before the survey.

    All the other figures are of the fruit that was left.
    """

    @classmethod
    def of_block(
        cls,
        area_m2: float,
        bushes: float,
        berries: Estimate,
        ripe_share: Estimate,
        berry_weight_kg: float | None,
        calibrated: bool,
        picked_kg: float = 0.0,
    ) -> "Crop":
        ripe = berries * ripe_share
        weight_kg = berries * berry_weight_kg if berry_weight_kg else None
        ripe_kg = ripe * (berry_weight_kg or 0)
        return cls(area_m2, bushes, berries, ripe, weight_kg, ripe_kg, calibrated, picked_kg)

    @classmethod
    def of_farm(cls, blocks: Sequence["Crop"]) -> "Crop":
        weights_kg = [block.weight_kg for block in blocks if block.weight_kg]
        return cls(
            sum(block.area_m2 for block in blocks),
            sum(block.bushes for block in blocks),
            total(block.berries for block in blocks),
            total(block.ripe for block in blocks),
            total(weights_kg) if len(weights_kg) == len(blocks) else None,
            total(block.ripe_kg for block in blocks),
            all(block.calibrated for block in blocks),
            sum(block.picked_kg for block in blocks),
        )

    @property
    def ripe_berries(self) -> float:
        return self.ripe.value

    @property
    def ripe_weight_kg(self) -> float:
        return self.ripe_kg.value

    @property
    def interval_kind(self) -> Literal["full", "sampling only", "uncalibrated"] | None:
        """What the interval allows for. None if there is none, as one sample shows no spread."""
        if not self.calibrated:
            return "uncalibrated"
        if "sampling" in self.berries.unmeasured:
            return None
        return "sampling only" if "pvr" in self.berries.unmeasured else "full"
