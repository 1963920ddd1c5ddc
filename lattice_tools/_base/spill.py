"""Values that wait in a temporary file, because memory could not hold them all."""

import pickle
from collections.abc import Hashable
from contextlib import suppress
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import Any


class Spill:
    """A dict whose values lie on disk until it is closed. Several threads may use it at once."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._places: dict[Hashable, int] = {}
        self._lock = Lock()
        self.nbytes = 0

    def __setitem__(self, key: Hashable, value: Any) -> None:
        try:
            with self._lock:
                self._places[key] = self._file.seek(self.nbytes)
                pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
                self.nbytes = self._file.tell()
        except OSError as error:
            cause = f"{error.strerror} for temporary files; set TMPDIR to a folder with more room"
            raise OSError(error.errno, cause, gettempdir()) from None

    def __getitem__(self, key: Hashable) -> Any:
        with self._lock:
            self._file.seek(self._places[key])
            return pickle.load(self._file)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def close(self) -> None:
        """Delete the file."""
        with suppress(OSError):  # after a failed write, closing tries that write again
            self._file.close()
