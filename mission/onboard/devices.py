"""Opening the drone's real link, camera, detector and card."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.common.errors import InputError
from edge.field.model import Field
from edge.vision.detector import load_bush_detector
from mission.cameras.choice import open_camera
from mission.link.ports import open_port
from mission.onboard.service import Devices, Service, fly
from mission.plan.plan import Plan


@dataclass(frozen=True)
class DeviceOptions:
    """The options that `edge-fly run` and `edge-fly check` share."""

    link_url: str
    camera: str
    card: Path
    system: int
    camera_delay_s: float
    bush_model: Path | None
    backend: str


@contextmanager
def open_devices(options: DeviceOptions, field: Field, tell: Callable[[str], None]) -> Iterator[Devices]:
    if not options.card.is_dir():
        raise InputError(f"{options.card} is not a folder; put the card in, or make the folder.")
    detector = load_bush_detector(options.bush_model, options.backend, weights=field.weights)
    tell(f"Bush detector {detector.path.name} on {detector.backend_name}")
    with (
        closing(open_camera(options.camera, field.camera, options.camera_delay_s)) as camera,
        closing(open_port(options.link_url)) as port,
    ):
        yield Devices(port, camera, detector, options.card, options.system)


def fly_on_devices(
    plan: Plan, options: DeviceOptions, self_arming: bool, shadow: bool, tell: Callable[[str], None]
) -> None:
    """Runs the service until the aircraft has landed."""
    with open_devices(options, plan.survey.field, tell) as devices:
        service = Service(plan, devices, self_arming, shadow, tell)
        fly(service)
    if service.card.error:
        raise OSError(f"{options.card}: {service.card.error}")
