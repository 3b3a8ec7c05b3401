"""A report as one HTML page that needs nothing else."""

import base64
import hashlib
import tomllib
from collections.abc import Sequence
from pathlib import Path

import jinja2

from byomei.catalogue.icd import CHAPTERS
from byomei.review.report import CONFIDENT, Report
from byomei.review.stored import Row

_ASSETS = Path(__file__).parents[1] / "data" / "report"


def render_page(report: Report, run: Row | None, names: Sequence[tuple[str, str]], language: str) -> str:
    """`names` are the codes and names that the page suggests when a coder adds a code."""
    words = tomllib.loads((_ASSETS / "words.toml").read_text("utf-8"))[language]
    script = (_ASSETS / "page.js").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    shown, coded = len(report.records), report.counts["coded"]
    chapters = {code["chapter"] for record in report.records for code in record["codes"]}
    return environment.get_template("page.html").render(
        language=language,
        words=words,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        counts=report.counts,
        commonest=report.commonest,
        chapters=[chapter for chapter in CHAPTERS if chapter.number in chapters],
        share={
            "first": report.skipped + 1,
            "last": report.skipped + shown,
            "coded": coded,
            "percent": 100 * shown / coded,
        },
        run=run
        and {
            "time": f"{run['finished_at'].astimezone():%Y-%m-%d %H:%M %Z}",
            "model": run["model_id"],
            "catalogue": run["catalogue_edition"],
        },
        data={
            # The browser keeps decisions under this id, so it must change with what they were made on.
            "pageId": hashlib.sha256(repr(report.records).encode()).hexdigest()[:16],
            "words": words,
            "records": report.records,
            "names": names,
            "confident": CONFIDENT,
        },
    )
