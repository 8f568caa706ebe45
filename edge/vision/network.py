"""An ONNX file, loaded, with the class names, input size and threshold that it carries."""

import copy
import threading
from abc import ABC, abstractmethod
from ast import literal_eval
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np

from edge.common.errors import InputError
from edge.common.files import sha256_of
from edge.vision.backend_choice import open_backend
from edge.vision.backends import UnusableModel

# YOLOv5's own default, for files that carry no threshold.
DEFAULT_CONFIDENCE = 0.25

# OpenVINO deadlocks if two threads make the process's first inference at once.
_LOADING = threading.Lock()


class Network(ABC):
    """A loaded ONNX file. Two threads must not run one at once, as their outputs would mix: see PerThread."""

    def __init__(self, path: Path, classes: Sequence[str], backend: str = "auto", threads: int = 1) -> None:
        self.path = path
        self.classes = tuple(classes)
        if not path.is_file():
            raise InputError(f"{path}: there is no such model file.")
        if path.suffix in (".pt", ".safetensors"):
            raise InputError(
                f"{path}: this is a PyTorch checkpoint; make an ONNX file with edge-model export."
            )
        try:
            with _LOADING:
                self._backend = open_backend(path.read_bytes(), backend, threads)
                self.input_size_px = width, height = self._backend.input_size_px
                output = self._backend.infer(np.zeros((height, width, 3), np.uint8))
            metadata = self._backend.metadata
            if "names" not in metadata:
                raise UnusableModel(
                    "it carries no class names; export it with YOLOv5, Ultralytics or edge-model"
                )
            names = literal_eval(metadata["names"])
            self._adopt([str(names[index]) for index in range(len(names))], output.shape)
        except (UnusableModel, ValueError, SyntaxError, KeyError) as error:
            raise InputError(
                f"{path}: can't find {' and '.join(classes)} with this model: {error}."
            ) from error
        self.backend_name = self._backend.name
        self.confidence = float(metadata.get("confidence", DEFAULT_CONFIDENCE))

    @abstractmethod
    def _adopt(self, names: list[str], output_shape: tuple[int, ...]) -> None:
        """Get ready to read this network's output, or raise UnusableModel."""

    @cached_property
    def sha256(self) -> str:
        return sha256_of(self.path)

    def with_confidence(self, confidence: float) -> Self:
        """The same loaded network, with another threshold."""
        other = copy.copy(self)
        other.confidence = confidence
        return other


Loaded = TypeVar("Loaded", bound=Network)


class PerThread(Generic[Loaded]):
    """A network of which each thread gets its own copy."""

    def __init__(self, load: Callable[[], Loaded]) -> None:
        # The first is loaded now, so that a bad model file is reported before any photo is read.
        self._load, self._unclaimed, self._own = load, [load()], threading.local()

    def get(self) -> Loaded:
        if not hasattr(self._own, "network"):
            try:
                self._own.network = self._unclaimed.pop()
            except IndexError:
                self._own.network = self._load()
        network: Loaded = self._own.network
        return network
