"""The files that a job's inputs stand for, and their rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from byomei.errors import ByomeiError
from byomei.files.columns import Columns, MissingColumnError
from byomei.files.sources import Source
from byomei.files.tables import Row, scan_table

_SUFFIXES = {".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


@dataclass(frozen=True, slots=True)
class InputFile:
    """`name_in_folder` is the path below the input folder, or None for a file that was named itself."""

    path: str
    size: int
    name_in_folder: str | None = None

    @property
    def _unzipped_name(self) -> PurePosixPath:
        name = PurePosixPath(self.name_in_folder or PurePosixPath(self.path).name)
        return name.with_suffix("") if name.suffix.lower() == ".gz" else name

    @property
    def suffix(self) -> str:
        return self._unzipped_name.suffix.lower()

    @property
    def note_id(self) -> str:
        return str(self._unzipped_name.with_suffix(""))


@dataclass
class Listing:
    files: list[InputFile] = field(default_factory=list)
    delta_tables: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def add_found(self, file: InputFile) -> None:
        """Sorts a file that lies in an input folder: to read, to report as unread, or mere bookkeeping."""
        *folders, name = str(file.name_in_folder).split("/")
        is_hidden = name.startswith((".", "~$")) or any(folder.startswith((".", "_temporary")) for folder in folders)
        if is_hidden or name.lower() in _SYSTEM_FILES:
            return
        if file.suffix in _SUFFIXES:
            self.files.append(file)
        elif not name.startswith("_"):
            self.unread.append(file.path)

    def add_local(self, path: str, output_folder: str | None = None) -> None:
        """Adds a file, a Delta table, or all that a folder holds, apart from the job's own output."""
        try:
            if not Path(path).is_dir():
                self.files.append(InputFile(path, Path(path).stat().st_size))
                return
            for folder, folders, names in os.walk(path, onerror=_reraise, followlinks=True):
                folders[:] = sorted(name for name in folders if str(Path(folder, name)) != output_folder)
                if "_delta_log" in folders:
                    self.delta_tables.append(folder)
                    folders.clear()
                    continue
                for file in (Path(folder, name) for name in sorted(names)):
                    self.add_found(InputFile(str(file), file.stat().st_size, file.relative_to(path).as_posix()))
        except OSError as error:
            raise ByomeiError(f"cannot read {error.filename}: {error.strerror}") from None


def _reraise(error: OSError) -> None:
    raise error


def scan_input(file: InputFile, source: Source, columns: Columns, note: tuple[str, str] | None) -> Iterator[Row]:
    """With `note`, the id and text columns, a .txt file that is no table is one record, named after the file."""
    if note is None or file.suffix != ".txt" or _is_table(file, source, columns):
        yield from scan_table(source, columns)
        return
    id_column, text_column = note
    with source.open_text() as text:
        yield Row(1, dict.fromkeys(columns.names, "") | {id_column: file.note_id, text_column: text.read()})


def _is_table(file: InputFile, source: Source, columns: Columns) -> bool:
    with source.open_text() as text:
        head = list(islice(text, 50))
    # A tab-separated export with other headers must be refused, not coded as one long note.
    tabs = {line.count("\t") for line in head[:2]}
    if file.name_in_folder is None and len(head) > 1 and len(tabs) == 1 and tabs != {0}:
        return True
    if not columns.could_be_named_in("".join(head)):
        return False
    try:
        next(scan_table(source, columns), None)
    except MissingColumnError as error:
        return error.has_header
    return True
