"""Writing a file that only its owner can read."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from byomei.errors import ByomeiError
from byomei.files.tables import FilePath


@contextmanager
def private_file(path: FilePath) -> Iterator[IO[bytes]]:
    try:
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # An older file of this name keeps its mode, and a device such as /dev/stdout must keep its own.
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                Path(path).chmod(0o600)
            yield file
    except OSError as error:
        raise ByomeiError(f"cannot write {path}: {error.strerror or error}") from None


def refuse_overwriting(out: FilePath, inputs: Iterable[FilePath]) -> None:
    if Path(out).exists() and any(Path(path).exists() and Path(path).samefile(out) for path in inputs):
        raise ByomeiError(f"{out} is also an input; choose another --out")
