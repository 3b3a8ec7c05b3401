"""The installed wheel, run from outside the checkout in processes of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark
import pytest

from byomei.cli import main
from byomei.files.cache import cache_folder

CHECKOUT = Path(__file__).resolve().parents[2]
SPARK_HOME = Path(pyspark.__file__).parent
SPARK_SUBMIT = SPARK_HOME / "bin" / "spark-submit"
EXAMPLE = CHECKOUT / "examples" / "records.csv"
PATIENCE = 900


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The bin folder of an environment that has the wheel, and borrows the other libraries from this one."""
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    for name in ("lib", "schemas"):
        unwanted = shutil.ignore_patterns("*.egg-info", "__pycache__")
        shutil.copytree(CHECKOUT / name, source / name, symlinks=True, ignore=unwanted)
    for file in (path for path in CHECKOUT.iterdir() if path.is_file()):
        shutil.copy(file, source)
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    venv.create(folder / "venv", symlinks=True)
    scripts = folder / "venv" / "bin"
    subprocess.run([*pip, "--python", scripts / "python", "install", *offline, *folder.glob("*.whl")], check=True)
    [libraries] = (folder / "venv").glob("lib/python*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return scripts


def bare_environment(installed, home, **more):
    """About what cron gives: no caches, no locale, and nothing from the test run."""
    home.mkdir(exist_ok=True)
    inherited = {name: os.environ[name] for name in ("JAVA_HOME", "SPARK_SUBMIT_OPTS") if name in os.environ}
    return {"PATH": f"{installed}:{os.environ['PATH']}", "HOME": str(home), **inherited, **more}


def run(command, environment):
    command = [str(part) for part in command]
    return subprocess.run(
        command, env=environment, cwd=environment["HOME"], capture_output=True, text=True, timeout=PATIENCE
    )


def test_the_bundle_runs_the_job_quietly_with_empty_caches_and_no_network(installed, results_at, tmp_path):
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    assert main(["bundle", str(tmp_path / "bundle")]) == 0
    environment = bare_environment(installed, tmp_path / "home", BYOMEI_CACHE=str(tmp_path / "bundle"))
    finished = run([*isolated, "byomei", "code", EXAMPLE, "--out", "結果"], environment)
    assert (finished.returncode, finished.stderr) == (0, "Coding 10 new or changed records\n")
    assert "10 read: 10 coded" in finished.stdout
    assert "N10" in results_at(tmp_path / "home" / "結果").codes()["000109"]
    assert [path.name for path in (tmp_path / "home").iterdir()] == ["結果"]


def test_a_missing_java_gets_one_line(installed, tmp_path):
    environment = {"PATH": str(installed), "HOME": str(tmp_path), "BYOMEI_CACHE": str(cache_folder())}
    finished = run([installed / "byomei", "forget", "results", "--record-id", "1"], environment)
    assert finished.returncode == 1
    assert finished.stderr == "byomei: Java was not found: install Java 17 or 21, or set JAVA_HOME\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def stop(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


class Cluster:
    """A standalone master and two workers on loopback. The workers have none of the driver's caches."""

    def __init__(self, installed, folder):
        self.folder = folder
        port = free_port()
        self.url = f"spark://127.0.0.1:{port}"
        spark = {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
        self.driver = bare_environment(installed, folder / "driver", BYOMEI_CACHE=str(cache_folder()), **spark)
        options = "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false"
        self.node = bare_environment(installed, folder / "node", SPARK_DAEMON_JAVA_OPTS=options, **spark)
        self.master = self.start("master.Master", "--port", port)
        self.workers = [
            self.start("worker.Worker", "--cores", 1, "--memory", "1g", "--work-dir", folder / name, self.url)
            for name in ("worker-1", "worker-2")
        ]

    def start(self, role, *arguments):
        command = [SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
        command += ["--webui-port", 0, *arguments]
        with (self.folder / "cluster.log").open("a") as log:
            return psutil.Popen(list(map(str, command)), env=self.node, cwd=self.folder, stdout=log, stderr=log)

    def submit(self, job, *arguments):
        wait_for(lambda: (self.folder / "cluster.log").read_text().count("Successfully registered with master") == 2)
        settings = ["spark.sql.shuffle.partitions=4", "spark.databricks.delta.snapshotPartitions=1"]
        settings += ["spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1"]
        settings += ["spark.scheduler.minRegisteredResourcesRatio=1", "spark.cores.max=2"]
        command = [SPARK_SUBMIT, "--master", self.url, *(part for each in settings for part in ("--conf", each))]
        command += [shutil.copy(CHECKOUT / "jobs" / job, self.driver["HOME"]), *arguments]
        with (self.folder / "driver.log").open("w") as log:
            return psutil.Popen(
                list(map(str, command)), env=self.driver, cwd=self.driver["HOME"], stdout=log, stderr=log
            )

    def driver_log(self):
        return (self.folder / "driver.log").read_text()

    def scoring_executor(self):
        """An executor whose Python worker has begun to load the coder."""
        for executor in (child for worker in self.workers for child in worker.children()):
            with suppress(psutil.Error):
                maps = (area for python in executor.children(recursive=True) for area in python.memory_maps())
                if any("libtorch" in area.path for area in maps):
                    return executor
        return None


@pytest.fixture(scope="module")
def cluster(installed, tmp_path_factory):
    cluster = Cluster(installed, tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in (*cluster.workers, cluster.master):
        stop(process)


def test_a_cluster_that_loses_an_executor_codes_as_local_mode_does(cluster, byomei, results, results_at, tmp_path):
    lines = EXAMPLE.read_text("utf-8").partition("\n")[2]
    export = tmp_path / "export.csv"
    copies = "".join(lines.replace("0001", f"{copy:04}") for copy in range(100))
    export.write_text("record_id,admission_id,text\n" + copies, encoding="utf-8")
    assert byomei("code", export, "--out", results.path).status == 0

    driver = cluster.submit("code_records.py", export, "--out", tmp_path / "on-cluster")
    try:
        victim = wait_for(lambda: cluster.scoring_executor() or driver.poll() is not None)
        assert victim is not True, cluster.driver_log()
        stop(victim)
        assert driver.wait(PATIENCE) == 0, cluster.driver_log()
    finally:
        stop(driver)
    assert "Lost executor" in cluster.driver_log()
    assert "肺炎" not in cluster.driver_log()
    on_cluster = results_at(tmp_path / "on-cluster")
    for table in ("codes", "mentions", "records"):
        assert on_cluster.rows(table, ["run_id", "probability"]) == results.rows(table, ["run_id", "probability"])
    assert not list(Path(cluster.node["HOME"]).iterdir())


def test_a_cluster_mines_as_local_mode_does(cluster, byomei, results, results_at, tmp_path):
    pairs = {"gout": "痛風", "asthma": "気管支喘息", "sarcoidosis": "サルコイドーシス"}
    snippets = [
        {"url": f"https://example.org/{english}/{page}", "title": "解説", "summary": form.format(japanese, english)}
        for english, japanese in pairs.items()
        for page, form in enumerate(["{}（{}）は慢性の疾患である。", "本稿では、{}（{}）の治療を述べる。"])
    ]
    (tmp_path / "snippets.jsonl").write_text("\n".join(map(json.dumps, snippets)))
    arguments = [tmp_path / "snippets.jsonl", "--language", "ja", "--out"]
    assert byomei("mine", *arguments, results.path).status == 0

    driver = cluster.submit("mine_translations.py", *arguments, tmp_path / "on-cluster")
    try:
        assert driver.wait(PATIENCE) == 0, cluster.driver_log()
    finally:
        stop(driver)
    assert results.rows("translations")
    assert results_at(tmp_path / "on-cluster").rows("translations") == results.rows("translations")
