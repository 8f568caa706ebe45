"""What a run of edge-count can be asked. Imports nothing heavy, so that --help is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.common.errors import InputError
from edge.common.weights import Weights
from edge.photos.blueberry import BLUEBERRY
from edge.photos.fruit import Fruit
from edge.photos.method import CountSettings, Region


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command's options, in SI units. The job hands each stage only the ones that it needs."""

    fruit: Fruit = BLUEBERRY
    field: Path | None = None
    plan: Path | Sequence[Path] | None = None
    """The plan that a pilot flew by hand, or several."""
    area_m2: float | None = None
    bushes: int | None = None
    picked: Path | None = None
    calibration: Path | None = None
    pvr: float | None = None
    harvest: Path | None = None
    temperatures: Path | None = None
    overrides: Path | None = None
    berry_weight_kg: float | None = None
    units: str | None = None
    region: Region = Region.CROP
    boxes: bool = False
    weights: Weights | None = None
    """None takes the field file's."""
    berry_model: Path | None = None
    bush_model: Path | None = None
    backend: str = "auto"
    workers: int | None = None
    cluster: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.pvr is not None and (self.picked or self.calibration):
            raise InputError("--pvr and --picked or --calibration each set the PVR; give one of them.")
        if self.calibration and self.picked and self.picked.suffix.lower() == ".json":
            raise InputError(
                "--picked FILE.json recomputes that calibration, so takes no --calibration; give one of them."
            )
        if self.field and (self.area_m2 or self.bushes):
            raise InputError(f"--field describes the field; leave out --area and --{self.fruit.plants}.")
        if self.weights == Weights.OPEN and not (self.berry_model or self.fruit.has_open_weights):
            raise InputError(
                f"there are no open weights for the {self.fruit.name}; train a model with edge-model train "
                f"--task {self.fruit.model_task} --start scratch and give it as --berry-model, "
                "or for non-commercial use add --weights standard."
            )
        if self.bush_model and not self.fruit.has_plant_model:
            raise InputError(
                f"--bush-model does not find {self.fruit.plants}; leave it out, and frame one "
                f"{self.fruit.plant} in each photo or give its box in overrides.csv."
            )

    @property
    def pvr_option(self) -> str | None:
        """The option that sets the PVR, if any does."""
        sources = {"--picked": self.picked, "--calibration": self.calibration, "--pvr": self.pvr}
        return next((name for name, source in sources.items() if source), None)

    @property
    def plans(self) -> list[Path]:
        return [self.plan] if isinstance(self.plan, Path) else list(self.plan or ())

    @property
    def count_settings(self) -> CountSettings:
        weights = Weights(self.weights or Weights.STANDARD)
        return CountSettings(
            self.fruit, self.region, self.berry_model, self.bush_model, self.backend, weights
        )
