"""Redraw docs/images/ from the example records. Needs Chromium and a Japanese font.

python docs/scripts/screenshots.py
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from byomei.cli import main as byomei

ROOT = Path(__file__).resolve().parents[2]
IMAGES = ROOT / "docs" / "images"
RECORDS = str(ROOT / "examples" / "records.csv")


def main() -> None:
    text = "卵巣腫瘍のため来院。奇形腫と診断した。"
    byomei(["explain", text, "--name", "卵巣奇形腫", "--plot", str(IMAGES / "similarity.png")])
    (IMAGES / "similarity.png").chmod(0o644)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        byomei(["code", RECORDS, "--out", f"{folder}/results"])
        byomei(["report", f"{folder}/results", "--records", RECORDS, "--out", f"{folder}/review.html"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 880})
        page.goto(Path(folder, "review.html").as_uri())
        page.locator(".accept").first.click()
        page.locator("summary").first.click()
        page.screenshot(path=IMAGES / "report.png")


if __name__ == "__main__":
    main()
