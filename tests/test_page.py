"""The report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import row, run_of
from playwright.sync_api import expect, sync_playwright

from conformance._reports import html

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and "CI" not in os.environ:
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser):
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))

    def opened(*runs):
        html.write(runs, Path())
        page.goto(Path("index.html").absolute().as_uri())
        return page

    yield opened
    assert trouble == []


def test_the_first_screen_says_what_is_new_and_filters_narrow_the_matrix(show):
    page = show(run_of([row("sort"), row("sum", "error", message="kaput"), row("sum", backend="mlx")]))
    expect(page.locator("h1")).to_have_text("1 new divergence")
    expect(page.locator("#news")).to_be_in_viewport()
    expect(page.locator(".score")).to_have_text(["50%", "100%"])
    page.fill("#search", "KAPUT")
    expect(page.locator("#grid td.id")).to_have_text(["sum"])
    page.click(".count.pass >> nth=0")
    expect(page.locator("#grid td.id")).to_have_text(["sort"])


def test_a_row_has_a_link_and_its_text_stays_text(show):
    page = show(run_of([row(MARKUP, "error", message=MARKUP, reproducer_source=MARKUP)], command=MARKUP))
    page.click("#grid a.chip")
    page.reload()
    expect(page.locator("#detail pre.message")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    page.click("#detail .copy >> nth=0")
    assert page.evaluate("getSelection().toString()") == MARKUP
    expect(page.locator("#detail")).to_contain_text("### Versions")


def test_an_incomplete_run_does_not_look_like_a_pass(show):
    page = show(run_of([row("a")], complete=False))
    expect(page.locator("h1")).to_have_text("This run is not a pass")
    expect(page.locator("header .warning")).to_contain_text("Incomplete")


def test_twenty_thousand_rows_are_searchable_and_drawn_a_page_at_a_time(show):
    page = show(run_of(row(f"graph{n}", backend=f"b{b}") for n in range(4000) for b in range(5)))
    assert page.locator("#grid tbody tr").count() <= 100
    page.fill("#search", "graph3999")
    expect(page.locator("#grid td.id")).to_have_text(["graph3999"])
