"""The review page, in a real browser."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from byomei.training.labels import read_labels

TEXTS = {
    "000123": "𠮷田さん。\r\n【診断】高血圧症、気管支喘息\r\n肺炎は認めない。父が胃癌。",
    "b": "【診断】2型糖尿病",
    "c": "骨粗鬆症の疑い。",
    "d": "著変なし。",
}


def fix_order(tables):
    """The records' order becomes that of TEXTS, and I10 comes first."""
    for code in tables["codes"]:
        code.update(probability={"I10": 0.99, "J459": 0.5, "E11": 0.7}.get(code["icd10"], 0.95), is_principal=False)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, byomei):
    """Also checks that the page logged no error and asked for nothing but itself."""
    context = browser.new_context(offline=True)
    faults = []

    def open_page(options="--records records.csv"):
        byomei(f"report results --out review.html {options}")
        address = Path("review.html").absolute().as_uri()
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def page(store, open_report):
    store(TEXTS, edit=fix_order)
    return open_report()


def ids(page):
    return page.locator("article h2").all_text_contents()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("labels.csv")
    return read_labels("labels.csv")


def test_records_come_least_certain_first_under_the_counts(page):
    assert ids(page) == list(TEXTS)
    assert page.locator(".counts dd").all_text_contents() == ["4", "4", "2", "1", "1", "0"]
    assert page.locator("#commonest b").all_text_contents() == ["E11", "I10", "J459", "M8199"]
    assert page.title() == "病名コード確認"
    assert Path("review.html").stat().st_mode & 0o777 == 0o600


def test_evidence_is_marked_by_status_after_astral_characters_and_crlf(page):
    marks = page.locator("article mark").evaluate_all("marks => marks.map(m => [m.textContent, m.classList[0]])")
    assert dict(marks) == {
        "高血圧症": "present",
        "気管支喘息": "present",
        "肺炎": "negated",
        "胃癌": "family",
        "2型糖尿病": "present",
        "骨粗鬆症": "suspected",
    }
    assert page.locator(".text").all_text_contents() == list(TEXTS.values())


def test_markup_in_a_record_stays_text(store, open_report):
    markup = "</script><script>document.title='x'</script><img src=x><!--{{7*7}}&amp;"
    store({markup: f"高血圧症。{markup}"}, edit=lambda tables: tables["codes"][0].update(name=markup))
    page = open_report()
    assert (ids(page), page.text_content(".text")) == ([markup], f"高血圧症。{markup}")
    assert page.text_content("#commonest span") == page.text_content(".name") == markup
    assert (page.title(), page.locator("img").count()) == ("病名コード確認", 0)


def test_a_changed_text_gets_a_warning_and_no_marks(store, open_report):
    store({"a": "高血圧症。"})
    Path("new.csv").write_text("record_id,text\na,高血圧症。ではない\n")
    page = open_report("--records new.csv")
    expect(page.locator(".warning")).to_be_visible()
    assert page.locator("article mark").count() == 0
    for both in ("new.csv records.csv", "records.csv new.csv"):
        assert open_report(f"--records {both}").locator("article mark").all_text_contents() == ["高血圧症"]


def test_spans_that_do_not_fit_the_text_are_not_marked(store, open_report):
    store({"a": "高血圧症で通院中。"}, edit=lambda tables: tables["mentions"][0].update(begin=2, end=6))
    assert open_report().locator("article mark").count() == 0


def test_search_and_filters_work_by_keyboard(page):
    for typed, found in {
        "ｊ４５．９": ["000123"],
        "糖尿": ["b"],
        "診断 肺炎": ["000123"],
        "(": [],
        "": list(TEXTS),
    }.items():
        press(page, "Escape / Backspace")
        page.keyboard.type(typed)
        assert ids(page) == found
    press(page, "Tab Tab ArrowDown ArrowDown")
    assert ids(page) == ["c"]
    press(page, "Home Tab ArrowDown")
    assert ids(page) == ["b"]


def test_a_review_by_keyboard_saves_labels_that_evaluate_reads(page, byomei):
    press(page, "j a r +")
    page.keyboard.type("ｅ７８．５")
    press(page, "Enter j j j c")
    assert saved(page).codes() == {"000123": {"I10", "E785"}, "d": set()}
    byomei("evaluate results --labels labels.csv")
    assert json.loads(Path("results/evaluation/evaluation.json").read_text())["codes"] == {
        "found": 1,
        "missed": 1,
        "added": 1,
    }


def test_untouched_and_half_done_records_are_not_saved(page):
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("まだありません")
    cards = page.locator("article")
    cards.nth(0).locator(".accept").first.click()
    cards.nth(1).locator(".reject").click()
    cards.nth(2).locator(".confirm").click()
    cards.nth(2).locator(".undo").click()
    assert saved(page).codes() == {"b": set()}
    expect(page.locator("#notice")).to_contain_text("確認途中の 1 件")
    page.select_option("#state", "partial")
    assert ids(page) == ["000123"]


def test_codes_are_added_by_name_or_from_a_mention_and_typos_are_refused(page):
    card = page.locator("article").first
    for typed in ("骨粗鬆症", "E11 ２型糖尿病", "I1O", "N10 K7x"):
        card.locator("input").fill(typed)
        card.locator("input").press("Enter")
    card.locator("input").fill("")
    card.locator("mark.negated").click()
    card.locator("ul.left-out button").first.click()
    card.locator(".confirm").click()
    page.fill("#coder", "=佐藤")
    assert saved(page).by_coder == {"000123": {"佐藤": {"I10", "J459", "M8199", "E11", "J189"}}}


def test_a_catalogue_gives_names_to_suggest(store, open_report):
    store({"a": "高血圧症。"})
    Path("catalogue.csv").write_text("name,icd10\n痛風発作,M1009\n痛風,M1009\n肺炎,J189\n")
    page = open_report("--records records.csv --catalogue catalogue.csv")
    page.fill("article input", "痛風")
    assert page.locator("datalist option").evaluate_all("all => all.map(o => o.value)") == [
        "M1009 痛風",
        "M1009 痛風発作",
    ]


def test_decisions_outlive_the_tab_until_the_coder_starts_over(page, open_report):
    press(page, "j r c")
    again = open_report()
    assert saved(again).codes() == {"000123": {"J459"}}
    assert "000123" not in again.evaluate("JSON.stringify(localStorage)")
    again.once("dialog", lambda dialog: dialog.accept())
    again.click("#start-over")
    expect(page.locator("#progress")).to_contain_text("0 / 4")


def test_a_large_run_shows_a_stated_share_and_builds_cards_on_demand(store, open_report):
    store({f"r{number:03}": "高血圧症。" for number in range(500)})
    page = open_report("--records records.csv --language en --limit 100 --skip 50")
    assert page.text_content("#share") == "Showing records 51 to 150 of 500 (20%), least certain first."
    assert len(ids(page)) < 50
    press(page, "j " * 101)
    assert ids(page) == [f"r{number:03}" for number in range(50, 150)]


def test_the_latest_runs_column_names_are_the_defaults(store, open_report):
    store({"a": "高血圧症。"}, edit=lambda tables: tables["runs"][0].update(id_column="番号", text_column="本文"))
    Path("records.csv").write_text("番号,本文\na,高血圧症。\nb,未処理\n", encoding="cp932")
    page = open_report()
    assert (ids(page), page.text_content("#count-not_coded")) == (["a"], "1")


def test_other_records_than_the_coded_ones_are_refused(store, byomei):
    store({"a": "高血圧症。"})
    Path("other.csv").write_text("record_id,text\nz,高血圧症。\n")
    assert "none of these records is coded" in byomei("report results --records other.csv", status=1)
