"""The README, docs/ and --help stay true.

Every sh and python block of a page runs, in order, in a folder that holds examples/ and results/.
A block is exempt if the line above it is `<!-- not run: REASON -->`.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from byomei.cli import COMMANDS, build_parser, main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(
    r"^(?P<exempt> *<!-- not run: [^\n]+ -->\n)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```", re.M | re.S
)
SHELL_SYNTAX = re.compile(r"[|&;<>$`*~]")


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, exempt=False):
    found = BLOCK.finditer(page.read_text("utf-8"))
    return [
        ("python" if block["language"] == "python" else "sh", textwrap.dedent(block["code"]))
        for block in found
        if block["language"] in ("sh", "bash", "python") and bool(block["exempt"]) == exempt
    ]


def shell_lines(code):
    return [line for line in code.replace("\\\n", " ").splitlines() if line.strip() and not line.startswith("#")]


def plain_arguments(line):
    """The arguments of a line that only calls byomei."""
    if line.startswith("byomei ") and not SHELL_SYNTAX.search(re.sub(r'"[^"$]*"| #.*', "", line)):
        return shlex.split(line, comments=True)[1:]
    return None


def run_shell(code):
    calls = [plain_arguments(line) for line in shell_lines(code)]
    if None in calls:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], env=os.environ | {"PATH": path}, check=True)
        return
    # In this process, every command shares one JVM.
    for arguments in calls:
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        assert status == 0, shlex.join(arguments)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "results"
    assert main(["code", str(ROOT / "examples" / "records.csv"), "--out", str(folder)]) == 0
    return folder


@each_page([page for page in PAGES if blocks(page)])
def test_the_examples_run(page, results, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(results, tmp_path / "results")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            run_shell(code)


def test_make_demo_codes_the_examples_and_prints_each_code(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    make = ["make", "--file", ROOT / "Makefile", "--assume-old", "setup", f"BIN={Path(sys.executable).parent}"]
    shown = subprocess.run([*make, "demo"], cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout
    ids = re.findall(r"^(\d{6})  [A-Z]\d\d", shown, re.M)
    assert f" {len(ids)} codes," in shown
    assert shown.count(", principal)") == len(set(ids)) > 0


@each_page([page for page in PAGES if blocks(page, exempt=True)])
def test_examples_that_cannot_run_here_still_parse(page):
    for language, code in blocks(page, exempt=True):
        if language == "python":
            compile(code, page.name, "exec")
        else:
            for arguments in filter(None, map(plain_arguments, shell_lines(code))):
                assert build_parser().parse_args(arguments).run


@each_page(PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target


def test_the_table_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "scripts" / "tables.py"))["page"]()
    assert (ROOT / "docs" / "tables.md").read_text("utf-8") == page, "run: python docs/scripts/tables.py"
    assert page.count("\n| `") + page.count("\n## ") == sum(
        path.read_text("utf-8").count(" COMMENT '") for path in ROOT.glob("schemas/*.sql")
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    examples = re.findall(rf"^Examples?:\s+byomei ({command} .+)", capsys.readouterr().out.replace("\\\n", " "), re.M)
    assert examples
    for example in examples:
        build_parser().parse_args(shlex.split(example))
