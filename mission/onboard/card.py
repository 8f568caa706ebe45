"""All writing to the card, in order and beside the control loop, which a slow card can't stall."""

import os
import shutil
import struct
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import cv2

from edge.card.record import Entry, FlightRecorder, PhotoTaken
from edge.common.versioned_json import to_json
from edge.vision.detections import Detections
from edge.vision.images import Image
from mission.jobs import Clock, Runner
from mission.onboard.snapshots import with_boxes
from mission.plan.plan import PLAN_NAME, Plan

LOGS, TLOG_NAME, STEPS_NAME = "logs", "flight.tlog", "steps.jsonl"
FLUSH_S = 1.0
STALLED_S = 10.0
JPEG_QUALITY, VIEW_QUALITY = 92, 70


def jpeg(image: Image, quality: int = JPEG_QUALITY) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def view_path(log_folder: Path, sample: int) -> Path:
    """Where the last video frame of a sample is kept."""
    return log_folder / f"sample-{sample:04}.jpg"


class Card:
    """Writing stops for good at the first error, so that no sample is marked done without its photo."""

    def __init__(self, folder: Path, plan: Plan, run: Runner, clock: Clock) -> None:
        self.folder, self._run, self._clock = folder, run, clock
        self._recorder = FlightRecorder(folder, plan.survey)
        self.earlier = self._recorder.earlier
        logs = (folder / LOGS / f"{number:03}" for number in count(1))
        self.log_folder = next(path for path in logs if not path.exists())
        self.log_folder.mkdir(parents=True)
        (self.log_folder / PLAN_NAME).write_bytes(to_json(plan))
        self.free_bytes = shutil.disk_usage(folder).free
        self.error = ""
        self._unix_offset_s = time.time() - clock()
        self._logs = {TLOG_NAME: bytearray(), STEPS_NAME: bytearray()}
        self._waiting: list[Callable[[], object]] = []
        self._job: Future[None] | None = None
        self._started_s = clock()
        self._photos_waiting = self._photos_in_job = 0

    @property
    def unwritten_photos(self) -> int:
        return self._photos_waiting + self._photos_in_job

    @property
    def busy(self) -> bool:
        return not self.error and bool(self._job or self._waiting or any(self._logs.values()))

    def set_utc(self, unix_s: float) -> None:
        self._unix_offset_s = unix_s - self._clock()

    def log_packet(self, packet: bytes) -> None:
        self._logs[TLOG_NAME] += struct.pack(">Q", int((self._clock() + self._unix_offset_s) * 1e6)) + packet

    def log_step(self, line: bytes) -> None:
        self._logs[STEPS_NAME] += line + b"\n"

    def add(self, entry: Entry) -> None:
        self._waiting.append(partial(self._recorder.add, entry))

    def add_photo(self, entry: PhotoTaken, data: bytes) -> None:
        name = f"photos/sample-{entry.sample:04}-bush-{entry.bush:03}.jpg"
        self._photos_waiting += 1
        self._waiting.append(
            lambda: self._recorder.add(replace(entry, file=self._recorder.save_photo(name, data)))
        )

    def add_frame(self, image: Image, time_s: float) -> None:
        name = f"frames/{self.log_folder.name}-{time_s:08.2f}.jpg"
        self._waiting.append(lambda: self._recorder.save_photo(name, jpeg(image)))

    def add_view(self, sample: int, image: Image, bushes: Detections) -> None:
        path = view_path(self.log_folder, sample)
        self._waiting.append(
            lambda: path.write_bytes(jpeg(with_boxes(image, bushes.boxes_px.tolist()), VIEW_QUALITY))
        )

    def poll(self, hurry: bool = False) -> None:
        waited_s = self._clock() - self._started_s
        if self._job and self._job.done():
            self.error, self._job = self.error or str(self._job.exception() or ""), None
            self._photos_in_job = 0
        elif self._job and waited_s > STALLED_S:
            self.error = "the card has stopped answering"
        if self.error or (not self._job and self.busy and (hurry or self._waiting or waited_s >= FLUSH_S)):
            writes = self._waiting + [partial(self._append, *log) for log in self._logs.items()]
            self._waiting, self._logs = [], {name: bytearray() for name in self._logs}
            self._photos_in_job, self._photos_waiting = self._photos_waiting, 0
            if not self.error:
                self._job, self._started_s = self._run("card", partial(self._write, writes)), self._clock()

    def _write(self, writes: list[Callable[[], object]]) -> None:
        for write in writes:
            # Without this, a photo would recreate the folders of a removed card on the disk beneath it.
            self.log_folder.stat()
            write()
        self.free_bytes = shutil.disk_usage(self.folder).free

    def _append(self, name: str, data: bytearray) -> None:
        with (self.log_folder / name).open("ab") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
