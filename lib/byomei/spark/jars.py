"""Delta's jars, which its wheel does not hold: fetched once, and checked against the Spark in use."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark
from packaging.requirements import Requirement
from pyspark.find_spark_home import _find_spark_home

from byomei.errors import ByomeiError
from byomei.files.cache import cache_folder

# Spark has its own copies of whatever else Delta depends on.
_WANTED_JARS = ("io.delta_*.jar", "io.unitycatalog_*.jar")
_NOT_FETCHED = "org.apache.hadoop:hadoop-client-runtime,org.apache.hadoop:hadoop-client-api"


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if home and not shutil.which("java", path=Path(home, "bin")):
        raise ByomeiError(f"Java was not found in JAVA_HOME ({home}): point it to Java 17 or 21")
    if not home and not shutil.which("java"):
        raise ByomeiError("Java was not found: install Java 17 or 21, or set JAVA_HOME")


def delta_coordinate() -> str:
    """The Maven name of the jar for the installed pyspark and delta-spark. Refuses a pair that does not match."""
    delta = importlib.metadata.distribution("delta-spark")
    for needed in map(Requirement, delta.requires or ()):
        if needed.name == "pyspark" and pyspark.__version__ not in needed.specifier:
            raise ByomeiError(f"delta-spark {delta.version} needs {needed}, but Spark is {pyspark.__version__}")
    return f"io.delta:delta-spark_{_spark_series()}_2.13:{delta.version}"


def check_supplied_jar(name: str) -> None:
    """Refuses a Delta jar, given through --jars or --packages, that was built for another Spark."""
    built = re.search(r"delta-(?:spark|core)_(?:(\d+\.\d+)_)?2\.1\d-(\d+\.\d+)", name)
    # Before the jar's name held a Spark version, Delta 4.0 went with Spark 4.0.
    if built and (built[1] or built[2]) != _spark_series():
        raise ByomeiError(f"{name} does not match Spark {pyspark.__version__}: use {delta_coordinate()}")


def _spark_series() -> str:
    return ".".join(pyspark.__version__.split(".")[:2])


def delta_jars() -> list[Path]:
    coordinate = delta_coordinate()
    folder = cache_folder() / "jars" / coordinate.partition(":")[2].replace(":", "-")
    if not folder.is_dir():
        try:
            _fetch(coordinate, folder)
        except OSError as error:
            raise ByomeiError(f"cannot write to {folder.parent}: {error.strerror}; set BYOMEI_CACHE") from None
    return sorted(folder.glob("*.jar"))


def _fetch(coordinate: str, folder: Path) -> None:
    check_java()
    print(f"Fetching {coordinate}, once", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        # Submitting an empty script runs Spark's resolver, with the site's own repository settings.
        script, fetched = Path(scratch, "empty.py"), Path(scratch, "fetched")
        script.touch()
        fetched.mkdir()
        command = [f"{_find_spark_home()}/bin/spark-submit", "--master", "local", "--packages", coordinate]
        command += ["--exclude-packages", _NOT_FETCHED, "--conf", f"spark.jars.ivy={scratch}", str(script)]
        submitted = subprocess.run(command, capture_output=True, env=os.environ | {"PYSPARK_PYTHON": sys.executable})
        if b"UnsupportedClassVersionError" in submitted.stderr:
            raise ByomeiError("this Java is too old for Spark: install Java 17 or 21")
        if submitted.returncode:
            raise ByomeiError(f"cannot fetch {coordinate}; with no internet, set BYOMEI_CACHE to a `byomei bundle`")
        for pattern in _WANTED_JARS:
            for jar in Path(scratch, "jars").glob(pattern):
                jar.rename(fetched / jar.name)
        # Another first run may have got there meanwhile.
        if not folder.is_dir():
            fetched.rename(folder)
