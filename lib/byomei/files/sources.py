"""A file as a stream of bytes, or of decoded lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

from byomei.errors import ByomeiError

_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE_BYTES = 1 << 15
_JAPANESE_ENCODINGS = "cp932,euc-jp,iso2022_jp_2"
_JAPANESE_IN_UTF8 = re.compile(rb"[\xe3-\xe9\xef][\x80-\xbf]{2}")
_ASCII = bytes(range(128))


@dataclass(frozen=True, slots=True)
class Source:
    """A local file or, with `content`, the bytes of a file that lies elsewhere.

    `encoding` is one name, or several joined by commas to detect among. The default is those used in Japan.
    """

    name: str
    encoding: str | None = None
    content: bytes | None = field(default=None, repr=False)

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The bytes, with gzip undone."""
        try:
            with Path(self.name).open("rb") if self.content is None else io.BytesIO(self.content) as stream:
                is_gzip = stream.read(2) == _GZIP_MAGIC
                stream.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=stream) if is_gzip else stream)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise ByomeiError(f"{self.name}: the gzip file is cut short or damaged") from None
        except OSError as error:
            raise ByomeiError(f"cannot read {self.name}: {error.strerror or error}") from None

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The text without its BOM. Line ends are left alone, so that offsets index the file's own text."""
        with self.open_bytes() as stream:
            encoding = self.encoding or _JAPANESE_ENCODINGS
            try:
                encoding = _name_encoding(stream, encoding.split(",")) if "," in encoding else encoding
                text = io.TextIOWrapper(stream, encoding=encoding, newline="")
            except (LookupError, ValueError):
                raise ByomeiError(f"unknown encoding {encoding}; try utf-8, cp932 or utf-16") from None
            try:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
            except UnicodeError:
                # Not chained: the original error holds the file's text.
                raise ByomeiError(
                    f"{self.name} holds bytes that are not valid {encoding}: repair it, or pass --encoding"
                ) from None


def _name_encoding(stream: IO[bytes], legacy: list[str]) -> str:
    import chardet

    # Plain ASCII says nothing about what follows it, so the sample is the first stretch that holds anything else.
    while (sample := stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)) and sample.isascii():
        if b"\x1b" in sample:
            break
    stream.seek(0)
    # Damaged UTF-8 is often valid cp932. Read as that, it would be garbled instead of refused.
    is_mostly_utf8 = 3 * len(_JAPANESE_IN_UTF8.findall(sample)) > len(sample.translate(None, _ASCII)) / 2
    if is_mostly_utf8 and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8"
    candidates = ["utf-8", "utf-8-sig", "utf-16", *legacy]
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, no_match_encoding=legacy[0], compat_names=False
    )
    return guesses[0]["encoding"] or legacy[0]
