"""Taking a still, judging it and recording it."""

import math
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

import numpy as np

from edge.card.record import PhotoTaken
from edge.field.geometry import MAX_SMEAR_M
from edge.vision.camera import Camera, Pose, project
from edge.vision.detections import Detections, box_iou
from edge.vision.images import Photo, resized
from edge.vision.quality import MIN_BERRIES_TO_JUDGE, is_blurred
from edge.vision.tracking import cut_edges
from mission.control.signals import Shoot, StillResult
from mission.jobs import Runner
from mission.link.autopilot import Autopilot
from mission.link.channel import Message
from mission.onboard.card import Card, jpeg
from mission.perception.detection import DetectionWorker
from mission.places import latlon_from_place, ned_from_place
from mission.plan.sites import Site

SAME_BUSH_IOU = 0.5
SMEAR_SPAN_S = 0.1
MAX_UNWRITTEN_PHOTOS = 3


@dataclass(frozen=True)
class StillOrder:
    """A still to take, with what is needed to judge and record it."""

    shoot: Shoot
    site: Site
    level_m: float
    video: Camera


@dataclass(frozen=True)
class Exposure:
    """A triggered camera keeps its pictures to itself, so only their time is known."""

    time_s: float
    data: bytes | None = None
    bushes: Detections | None = None
    """In pixels of the video."""
    blurred: bool = False


class Photographer:
    def __init__(self, autopilot: Autopilot, detection: DetectionWorker, card: Card, run: Runner) -> None:
        self._autopilot, self._telemetry = autopilot, autopilot.telemetry
        self._detection, self._card, self._run = detection, card, run
        self._order: StillOrder | None = None
        self._job: Future[Exposure] | None = None
        self._old_feedback: Message = None
        # A row that is flown again after an interruption must not give old numbers to other bushes.
        self._numbers_used = {
            photo.sample: photo.bush for photo in sorted(card.earlier.photos, key=lambda photo: photo.bush)
        }

    def start(self, order: StillOrder) -> None:
        self._order, self._job = order, None
        if order.site.geometry.field.camera.stills == "trigger":
            self._old_feedback = self._telemetry.latest.get("CAMERA_FEEDBACK")
            self._autopilot.trigger_camera()
        else:
            self._job = self._run("still", partial(self._expose, order, self._telemetry.exposure_time_s(0)))

    def poll(self) -> StillResult | None:
        """The verdict, once. A camera that fails gives none, which the controller times out."""
        # Holding it back slows the drone to the card's pace, so that photos don't pile up in memory.
        if self._card.unwritten_photos >= MAX_UNWRITTEN_PHOTOS:
            return None
        order, feedback = self._order, self._telemetry.latest.get("CAMERA_FEEDBACK")
        if order and self._job and self._job.done() and not self._job.exception():
            return self._record(order, self._job.result())
        if order and not self._job and feedback and feedback is not self._old_feedback:
            return self._record(order, Exposure(self._telemetry.shutter_time_s(feedback)))
        return None

    def _expose(self, order: StillOrder, boot_offset_s: float) -> Exposure:
        still, video = self._detection.camera.still(), order.video
        data, scale = jpeg(still.image), still.image.shape[1] / video.width_px
        x1, y1, x2, y2 = (scale * edge for edge in order.shoot.bush.box_px)
        # The same test as the counter's, so that what is kept in the air is not skipped on the ground.
        blurred = is_blurred(
            Photo(data), (x1, y1, x2, y2), [order.site.geometry.berry_px] * MIN_BERRIES_TO_JUDGE
        )
        hedge = order.site.geometry.block.hedge
        bushes = (
            None if hedge else self._detection.detect(resized(still.image, video.width_px, video.height_px))
        )
        return Exposure(still.clock_s + boot_offset_s, data, bushes, blurred)

    def _record(self, order: StillOrder, exposure: Exposure) -> StillResult | None:
        shoot, video, geometry = order.shoot, order.video, order.site.geometry
        times_s = shoot.seen_s, exposure.time_s - SMEAR_SPAN_S, exposure.time_s
        seen, before, pose = (self._telemetry.pose_at(time_s) for time_s in times_s)
        if not (seen and before and pose):
            return None
        self._order = None

        def pixel(at: Pose) -> np.typing.NDArray[np.float64]:
            return project(ned_from_place(shoot.bush.place, order.level_m), at, video)

        found = Detections.of(shoot.bush.box_px).mapped(shift_px=np.nan_to_num(pixel(pose) - pixel(seen)))
        if (
            exposure.bushes
            and (overlaps := box_iou(exposure.bushes.boxes_px, found.box(0))).max() > SAME_BUSH_IOU
        ):
            found = Detections.of(exposure.bushes.box(int(overlaps.argmax())))
        box_px = found.clipped(video.width_px, video.height_px).box(0)
        speed_m_s = (
            np.linalg.norm(pixel(pose) - pixel(before)) / SMEAR_SPAN_S * geometry.range_m / video.focal_px
        )
        blurred = exposure.blurred or speed_m_s * geometry.field.camera.exposure_s > MAX_SMEAR_M
        whole = not cut_edges(box_px, video).any()
        result: StillResult = "blurred" if blurred else "good" if whole or shoot.keep_clipped else "clipped"
        frame = geometry.field.frame
        entry = PhotoTaken(
            sample=shoot.sample,
            time=self._telemetry.utc(exposure.time_s),
            bush=self._numbers_used.get(shoot.sample, 0) + shoot.number,
            box_px=box_px,
            image_size_px=(video.width_px, video.height_px),
            position=latlon_from_place(shoot.geotag, frame),
            side=shoot.side,
            pitch_deg=-math.degrees(math.asin(min(pose.ned_from_camera[2, 2], 1))),
            camera_position=frame.latlon(pose.position_ned_m[:2]),
            whole_in_frame=whole,
            neighbours_m=shoot.neighbours_m,
            hedge_length_m=geometry.spacing_m if geometry.block.hedge else None,
            rejected=None if result == "good" else f"{result} in flight",
        )
        self._card.add_photo(entry, exposure.data) if exposure.data else self._card.add(entry)
        return result
