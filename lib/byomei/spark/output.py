"""A job's output folder: one writer at a time, and readable by its owner only."""

import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from byomei.errors import ByomeiError
from byomei.spark.locations import Location

_LOCK = ".byomei.lock"


@contextmanager
def writing_to(folder: Location, subfolders: Iterable[str], shared: bool = False) -> Iterator[None]:
    """Holds a local folder's lock, and keeps `subfolders` private unless `shared`. Other storage has its own rules."""
    if folder.local is None:
        yield
        return
    lock = FileLock(folder.local / _LOCK, blocking=False, mode=0o666 if shared else 0o600)
    try:
        folder.local.mkdir(parents=True, exist_ok=True)
        # A folder that already holds other things keeps its permissions.
        if not shared and not any(folder.local.iterdir()):
            folder.local.chmod(0o700)
        lock.acquire()
    except Timeout:
        raise ByomeiError(f"another run is writing to {folder}: try again when it has finished") from None
    except OSError as error:
        raise ByomeiError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        try:
            for name in () if shared else subfolders:
                _make_private(folder.local / name)
        finally:
            lock.release()


def _make_private(folder: Path) -> None:
    # Hadoop sets each new file's permissions itself, whatever the process's umask.
    for path in (folder, *folder.rglob("*")) if folder.exists() else ():
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & 0o700)
