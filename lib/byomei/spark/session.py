"""The Spark session, with Delta, whether byomei starts Spark or spark-submit already has."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from byomei.errors import ByomeiError
from byomei.spark.jars import check_java, check_supplied_jar, delta_jars

_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_QUICK_COMPILER = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
_MODEST_COMPILER = "-XX:MaxInlineLevel=4 -XX:FreqInlineSize=80 -XX:InlineSmallCode=600"

# Each yields to a value from spark-submit or spark-defaults.conf.
_DEFAULTS = {
    "spark.master": "local[*]",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    # Batches are bounded by bytes or kept short, because one record may hold megabytes.
    "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
    "spark.sql.inMemoryColumnarStorage.batchSize": "256",
    "spark.sql.parquet.columnarReaderBatchSize": "512",
    # The input is cached once and read twice, which does not repay compressing it.
    "spark.rdd.compress": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # Every table's log is read by the same generated code; with these two it is compiled once.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.databricks.delta.merge.materializeSource": "none",
}


def start_session(app_name: str = "byomei", *, light_jvm: bool = False) -> SparkSession:
    """The running session if there is one, else a new one that stops when the process ends.

    `light_jvm` suits a job on little data. It applies only where this call starts the JVM.
    """
    if session := SparkSession.getActiveSession():
        return session
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    jvm = _connect_jvm(light_jvm)
    conf = SparkConf()
    is_local = conf.get("spark.master", "local").startswith("local")
    scratch = tempfile.mkdtemp(prefix="byomei-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    defaults = _DEFAULTS | {"spark.sql.warehouse.dir": Path(scratch, "warehouse").as_uri()}
    for key, value in (defaults | (_local_defaults(scratch) if is_local else {})).items():
        conf.setIfMissing(key, value)
    if conf.get("spark.app.name", "pyspark-shell") == "pyspark-shell":
        conf.setAppName(app_name)
    _extend(conf, "spark.sql.extensions", [_EXTENSION])
    added_jars = _load_delta(jvm)
    if not is_local:
        _extend(conf, "spark.jars", added_jars)
    session = SparkSession.builder.config(conf=conf).getOrCreate()
    atexit.register(session.stop)
    return session


def _local_defaults(scratch: str) -> dict[str, str]:
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        # Shuffles hold record text, so they go where only this user can look.
        "spark.local.dir": scratch,
        # Spark's and Delta's own numbers of partitions suit a cluster.
        "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(os.cpu_count() or 1),
    }


def _extend(conf: SparkConf, key: str, values: list[str]) -> None:
    conf.set(key, ",".join(dict.fromkeys(filter(None, [*conf.get(key, "").split(","), *values]))))


def _connect_jvm(light_jvm: bool) -> Any:
    if SparkContext._gateway is None:
        SparkContext._ensure_initialized(
            gateway=launch_gateway() if "PYSPARK_GATEWAY_PORT" in os.environ else _launch(light_jvm)
        )
    jvm: Any = SparkContext._jvm
    if (version := jvm.org.apache.spark.package.SPARK_VERSION()) and not version.startswith(pyspark.__version__[:3]):
        raise ByomeiError(f"SPARK_HOME holds Spark {version}, but pyspark is {pyspark.__version__}: unset it")
    return jvm


def _launch(light_jvm: bool) -> Any:
    check_java()
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 30
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{max(1, min(2 + (os.cpu_count() or 1) // 2, gigabytes // 3))}g")
    # Java's optimising compiler takes up to half the JVM's time in a job, which a small machine cannot spare.
    compiler = "" if (os.cpu_count() or 1) > 4 else _QUICK_COMPILER if light_jvm else _MODEST_COMPILER
    os.environ.setdefault("SPARK_SUBMIT_OPTS", f"-XX:+UseParallelGC {compiler}")
    # Under cron's bare locale, Java 17 cannot open a path with Japanese in it.
    if os.environ.get("LC_ALL") in ("C", "POSIX"):
        os.environ["LC_ALL"] = "C.UTF-8"
    log = None if os.environ.get("BYOMEI_SPARK_LOG") else subprocess.DEVNULL
    try:
        return launch_gateway(popen_kwargs={"stdout": log, "stderr": log})
    except (PySparkRuntimeError, OSError):
        raise ByomeiError("Spark did not start; it needs Java 17 or 21. BYOMEI_SPARK_LOG=1 shows its log") from None


def _load_delta(jvm: Any) -> list[str]:
    """Puts Delta on the driver's class path unless it is there already, and returns the jars that it added."""
    # spark-submit's own class loader takes new jars, so the job needs neither --packages nor --jars.
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if supplied := loader.getResource(_EXTENSION.replace(".", "/") + ".class"):
        check_supplied_jar(Path(supplied.getPath().partition("!")[0]).name)
        return []
    jars = [jar.as_uri() for jar in delta_jars()]
    for jar in jars:
        loader.addURL(jvm.java.net.URL(jar))
    return jars
