"""What all the adapters have in common."""

import abc
import pickle
import re
import warnings
import zlib
from typing import Any

import cloudpickle

from .._errors import UsageError
from .._settings import read_parameters, update_parameters

_VERSION = 1


class Adapter(abc.ABC):
    _title: str

    @abc.abstractmethod
    def _settings(self) -> object:
        """Those of the model. Its `repr` must not change as it learns."""

    def _fingerprint(self) -> str:
        """Tells apart two models of one kind that have other settings."""
        text = re.sub(r"0x[0-9a-f]+", "", repr(self._settings()))
        return f"{zlib.crc32(text.encode()) >> 16:04x}"


class PickledAdapter(Adapter):
    """One whose saved model is a pickled dict, with the library's own object, settings and all, as its `model`."""

    _model: Any
    _encoding: str
    """How situations are turned into features. A model means nothing with any other."""

    def save(self) -> bytes:
        saved = {"dollhouse": _VERSION, "encoding": self._encoding, "model": self._model, "more": self._more()}
        return bytes(cloudpickle.dumps(saved))

    def load(self, saved: bytes) -> None:
        match self._unpickle(saved):
            case {"dollhouse": version} if version != _VERSION:
                raise UsageError(f"the model is of version {version}, which needs a later Dollhouse")
            case {"dollhouse": _, "encoding": encoding} if encoding != self._encoding:
                raise UsageError(f"the model was saved with {encoding}, and this adapter has {self._encoding}")
            case {"dollhouse": _, "model": model, "more": more}:
                given, expected_fingerprint = self._model, self._fingerprint()
                self._take(model)
                if self._fingerprint() != expected_fingerprint:
                    self._apply_settings(given)
                if self._fingerprint() != expected_fingerprint:
                    raise UsageError(f"the saved {self._title} cannot take its new settings; restore the old ones")
                self._take_more(more)
            case users_own:
                expected_fingerprint = self._fingerprint()
                self._take(users_own)
                if self._fingerprint() != expected_fingerprint:
                    message = f"the {self._title} in the file has other settings than were given, and keeps them"
                    warnings.warn(message, stacklevel=1)

    def _apply_settings(self, given: object) -> None:
        """Copies the hyperparameters of the untaught model `given` to the loaded one."""
        update_parameters(self._model, read_parameters(self._model), read_parameters(given))

    def _unpickle(self, saved: bytes) -> object:
        return pickle.loads(saved)

    def _more(self) -> object:
        """Whatever the adapter has learned beside the model."""
        return None

    def _take_more(self, more: Any) -> None:
        """Takes back what `_more` gave."""

    def _take(self, model: object) -> None:
        if type(model) is not type(self._model):
            raise UsageError(f"the model is a {type(model).__name__}, not a {type(self._model).__name__}")
        self._model = model
