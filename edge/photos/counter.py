"""What turns a photo's bytes into a count, and the one that does so on this computer."""

import threading
from typing import Protocol

from edge.photos.fruit import Models
from edge.photos.method import CountSettings, Method, Region
from edge.photos.one_photo import Counted, Request, count_photo
from edge.photos.runner import default_workers
from edge.vision.images import Photo


class Counter(Protocol):
    """Counts photos here or on a cluster. Any number of threads may use one at once."""

    photos_at_once: int
    """How many threads keep it busy."""

    def method(self) -> Method: ...

    def close(self) -> None: ...

    def count(self, data: bytes, request: Request) -> Counted:
        """May raise UnreadablePhoto."""


class LocalCounter:
    """Counts on this computer. Each thread has its own networks, so the number of threads moves no count."""

    def __init__(self, settings: CountSettings) -> None:
        self._settings, self._of_thread = settings, threading.local()
        self._method: Method | None = None
        self.photos_at_once = default_workers()

    def method(self) -> Method:
        if not self._method:
            models = self._models()
            self._method = Method(
                self._settings.fruit.name,
                Region(self._settings.region),
                models.berry.sha256,
                models.plant_sha256,
                models.berry.confidence,
                models.berry.backend_name,
            )
        return self._method

    def count(self, data: bytes, request: Request) -> Counted:
        return count_photo(Photo(data), request, self._settings.fruit, self._models())

    def close(self) -> None:
        """Nothing to do: the networks go with their threads."""

    def _models(self) -> Models:
        if not hasattr(self._of_thread, "models"):
            settings = self._settings
            self._of_thread.models = settings.fruit.load_models(
                settings.berry_model, settings.bush_model, settings.backend, settings.weights
            )
        models: Models = self._of_thread.models
        return models
