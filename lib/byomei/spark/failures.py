"""Turning Spark's failures into one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from byomei.errors import ByomeiError

_RAISED_ON_EXECUTOR = re.compile(r"^\s*byomei\.[\w.]+Error: (.+)$", re.MULTILINE)
# These name a path or a host at most. Other messages may quote a value, so only their kind is shown.
_SAFE_TO_QUOTE = re.compile(
    r"\b\w*(?:FileNotFound|AccessDenied|AccessControl|UnsupportedFileSystem|UnknownHost|Connect|ClassNotFound)"
    r"Exception: .+|Permission denied.*|No space left on device|Mkdirs failed.+|OutOfMemoryError.*"
    r"|ModuleNotFoundError: .+|Python worker exited unexpectedly|Cannot run program .+"
)
_KIND = re.compile(r"\[([A-Z][A-Z_.]+)\]|\b(\w+(?:Exception|Error))\b")


@contextmanager
def one_line_failures() -> Iterator[None]:
    """Re-raises an executor's ByomeiError as itself, and any other failure in Spark without its traceback."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        trace = str(error)
        if raised := _RAISED_ON_EXECUTOR.search(trace):
            raise ByomeiError(raised[1].strip()) from None
        if quoted := _SAFE_TO_QUOTE.search(trace):
            cause = quoted[0].strip()
        else:
            cause = ", ".join(list(dict.fromkeys(map("".join, _KIND.findall(trace))))[:4]) or type(error).__name__
        raise ByomeiError(f"Spark failed: {cause}. BYOMEI_SPARK_LOG=1 shows its log") from None
