import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"

each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.name)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One kernel, and so one JVM, for all the notebooks."""
    manager = AsyncKernelManager(transport="ipc")
    run_sync(manager.start_kernel)(cwd=str(FOLDER), env=os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("work"))})
    yield manager
    run_sync(manager.shutdown_kernel)()


@each_notebook
def test_a_notebook_is_committed_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@each_notebook
def test_a_notebook_runs_and_draws_its_plots(path, kernel):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=900)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert not any("missing from font" in output.get("text", "") for output in outputs)
