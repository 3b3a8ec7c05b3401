"""Putting a model's folder in place, for its owner only, with no moment at which a reader finds half a model."""

import ctypes
import os
import shutil
import tempfile
from pathlib import Path

from byomei.coding.model import DEFAULT_MODEL, read_description
from byomei.errors import ByomeiError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def holds_model(folder: Path) -> bool:
    """False for a folder that is empty or yet to be made. Refuses any other that is no model, or is not writable."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir():
            raise ByomeiError(f"{nearest} is a file, and a model is a folder; choose another --out")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise ByomeiError(f"cannot write to {folder}: Permission denied")
        if nearest != folder or all(path.name.startswith(".") for path in folder.iterdir()):
            return False
    except OSError as error:
        raise ByomeiError(f"cannot write to {folder}: {error.strerror}") from None
    if folder.samefile(DEFAULT_MODEL):
        raise ByomeiError(f"{folder} is the shipped model; choose another --out")
    try:
        read_description(folder)
    except ByomeiError as error:
        raise ByomeiError(f"{error}; choose another --out, or an empty folder") from None
    return True


def install(model: Path, folder: Path, shared: bool = False) -> None:
    """Other files in an existing model's folder stay there."""
    try:
        if not (holds_model(folder) and _swap(model, folder, shared)):
            folder.mkdir(mode=0o777 if shared else 0o700, parents=True, exist_ok=True)
            _copy_into(model, folder, shared)
    except OSError as error:
        raise ByomeiError(f"cannot write to {folder}: {error.strerror or error}") from None


def _swap(model: Path, folder: Path, shared: bool) -> bool:
    """Exchanges two folders in one step, as Linux can on a local disk. False where that cannot be done."""
    exchange = getattr(ctypes.CDLL(None), "renameat2", None)
    if exchange is None or folder.is_mount() or not os.access(folder.parent, os.W_OK):
        return False
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        staged = Path(shutil.copytree(folder, Path(scratch, "model"), symlinks=True))
        _copy_into(model, staged, shared)
        return exchange(_AT_FDCWD, bytes(staged), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) == 0


def _copy_into(model: Path, folder: Path, shared: bool) -> None:
    """Each file is whole on the disk before any takes its name, and the description, which makes a model, is last."""
    copies = {}
    for file in sorted(model.iterdir(), key=lambda file: file.suffix == ".json"):
        copies[file.name] = copy = folder / f".{file.name}.new"
        copy.touch(mode=0o666 if shared else 0o600)
        with copy.open("wb") as target:
            target.write(file.read_bytes())
            target.flush()
            os.fsync(target.fileno())
    for name, copy in copies.items():
        copy.replace(folder / name)
