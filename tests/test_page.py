"""The report and the comparison, in a real browser."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import graph_of, row, run_of, statuses
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from conformance._data.causes import Cause
from conformance._data.finding import Histogram
from conformance._data.row import Topic
from conformance._judging.trial import Trial
from conformance._reports import comparison, html, storage

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
BACKENDS = ("cvm", "c", "py", "numba", "jax", "mlx", "pytorch")
PHONE, DESKTOP = 390, 1280
at_both_widths = pytest.mark.parametrize("width", [PHONE, DESKTOP])


@pytest.fixture(scope="module")
def context():
    if not CHROMIUM and "CI" not in os.environ:
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def show(context):
    """Opens the report of some runs or, given `old`, their comparison with it."""
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))

    def opened(*runs, old=None, width=DESKTOP, at=""):
        path = Path("index.html").absolute()
        text = html.changes(comparison.compare([old], runs)) if old else html.page(runs)
        path.write_text(text, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri() + at)
        return page

    yield opened
    page.close()
    assert trouble == []


def catalog(backends=BACKENDS):
    """Long enough to scroll. Sum has a known fault on JAX, and MLX declines Sort."""

    def one(op, n, backend):
        case, about = f"a_family.a_graph_about_{op}[dtype:float64+n:{n}]", {"subject": [op], "reached": [op]}
        if (op, backend) == ("Sum", "jax"):
            return row(case, "wrong_dtype", backend, known=True, finding={"known": "narrow"}, **about)
        return row(case, "unsupported" if (op, backend) == ("Sort", "mlx") else "pass", backend, **about)

    ops = ["Sum", "Sort", *(f"Op{n}" for n in range(48))]
    run = run_of(one(op, n, backend) for op in ops for n in range(2) for backend in backends)
    return replace(run, causes={"narrow": Cause("The accumulator is too narrow.")})


def fits_across(page):
    """Nothing that is shown, but for code, reaches past the screen or has to be scrolled sideways."""
    return page.evaluate(
        """[...document.querySelectorAll("html, nav, dialog[open], table, th, td, select")].every((node) =>
            node.getBoundingClientRect().right <= innerWidth && node.scrollWidth <= node.clientWidth + 1)"""
    )


@at_both_widths
def test_a_cell_of_the_distributions_leads_to_its_rows(show, width):
    def one(name, quantity, backend):
        status = "unsupported" if (quantity, backend) == ("icdf", "mlx") else "pass"
        return row(f"{name}_{quantity}", status, backend, topic=Topic(name, quantity))

    names = ("Normal", "HalfNormal", "ZeroInflatedNegativeBinomial", MARKUP)
    page = show(run_of(one(n, q, b) for n in names for q in ("logp", "icdf") for b in BACKENDS), width=width)
    assert fits_across(page)
    cell = page.get_by_title("Normal on mlx", exact=True)
    expect(cell.locator(".chip, small")).to_have_text(["unsupported", "icdf"])
    cell.click()
    expect(page.locator("#grid td.id")).to_have_text(["Normal_icdf", "Normal_logp"])
    expect(page.locator("#grid .chip")).to_have_text(["unsupported", "pass"])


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
    texts = {"message": MARKUP, "reproducer_source": MARKUP, "subject": [MARKUP], "backend": MARKUP}
    page = show(run_of([row(MARKUP, "error", **texts)], command=MARKUP))
    page.click(".count.new")
    page.click("#grid a.chip")
    page.reload()
    expect(page.locator("#detail pre.message")).to_have_text(MARKUP)
    expect(page.locator("#detail")).to_contain_text("### Versions")
    page.goto(f"{page.url.partition('#')[0]}#family={MARKUP}&row={MARKUP}!")
    expect(page.locator("#detail h3")).to_have_text(f"This page has no row {MARKUP}!")
    assert page.locator("img").count() == 0


def test_an_incomplete_run_does_not_look_like_a_pass(show):
    page = show(run_of([row("a")], complete=False))
    expect(page.locator("h1")).to_have_text("This run is not a pass")
    expect(page.locator("header .warning")).to_contain_text("Incomplete")


def test_twenty_thousand_rows_are_searchable_and_drawn_a_page_at_a_time(show):
    page = show(run_of(row(f"graph{n}", backend=f"b{b}") for n in range(4000) for b in range(5)))
    assert page.locator("#grid tbody tr").count() <= 100
    page.fill("#search", "graph3999")
    expect(page.locator("#grid td.id")).to_have_text(["graph3999"])


@at_both_widths
def test_a_regression_opens_with_its_inputs_both_results_graph_and_command(show, width):
    broken = row(
        MARKUP,
        "wrong_value",
        message=MARKUP * 9,
        finding={"expected": "[1.5]", "got": "[2.5]"},
        inputs={"ordinary": {"x": "[0.25]"}},
        graph="Sin [id A]",
        rerun="pytensor-conformance run --id sin",
    )
    old = run_of([row(MARKUP, message="agrees on 3 of 3 samples"), row("b", "crash")])
    page = show(run_of([broken, row("b")], pytensor="3.5.0"), old=old, width=width)
    assert fits_across(page)
    page.select_option("#kind", comparison.BROKE)
    page.click(".changes a")
    page.reload()
    texts = [
        broken.message,
        "[1.5]",
        "[2.5]",
        "[0.25]",
        "agrees on 3 of 3 samples",
        broken.graph,
        broken.rerun,
    ]
    expect(page.locator("#detail pre")).to_have_text(texts)
    assert fits_across(page) and page.locator("img").count() == 0
    page.keyboard.press("Escape")
    expect(page.locator(".changes td.id")).to_have_text([MARKUP])


def test_a_slight_error_shows_its_digits_marked(show, executor):
    x = pt.dvector("x")
    found = Trial(graph_of(pt.sin(x), {x: [0.0, np.pi / 2]}), executor).row("faulty")
    page = show(run_of([found]), at="#row=graph@faulty")
    expect(page.locator("#detail .pair pre >> nth=1")).to_contain_text("1.000000001]")
    expect(page.locator("#detail .pair mark")).to_have_text(["000000001"])
    expect(page.locator("#detail .elements td >> nth=0")).to_have_text("[1]")
    expect(page.locator("#detail .elements td:last-child mark")).to_be_visible()


@pytest.mark.parametrize(
    ("expected", "got", "marks"),
    [
        ("[1.25e-07, 3.]", "[1.26e-07, 3.0]", ["5", "6"]),
        ("[1.25e-07]", "[1.25e-08]", ["1.25e-07", "1.25e-08"]),
        ("[12, nan, True]", "[125, nan, False]", ["12", "True", "125", "False"]),
        ("[inf, 1.]", "[-inf, -1.]", ["inf", "1.", "-inf", "-1."]),
    ],
)
def test_only_what_differs_is_marked(show, expected, got, marks):
    page = show(run_of([row("a", "wrong_value", finding={"expected": expected, "got": got})]), at="#row=a")
    expect(page.locator("#detail mark")).to_have_text(marks)
    expect(page.locator("#detail .pair pre")).to_have_text([expected, got])


def test_wrong_draws_are_plotted_as_two_distributions(show):
    histogram = Histogram("the value", ["0", "1"], expected=[750, 250], got=[50, 50])
    page = show(run_of([row("a", "wrong_value", finding={"histogram": histogram})]), at="#row=a", width=PHONE)
    widths = [bar.bounding_box()["width"] for bar in page.locator("#detail .distributions div i").all()]
    assert np.divide(widths, sum(widths) / 2) == pytest.approx([0.75, 0.5, 0.25, 0.5], abs=0.01)


def test_filters_outlast_a_reload_a_shared_address_and_leaving(show):
    page = show(catalog())
    page.fill("#search", "+n:1")
    page.select_option("#backend", "jax")
    page.select_option("#status", "known")
    page.select_option("[name=op_state]", "unsupported")
    page.click("nav >> text=Graphs")
    address = page.url

    def leave_and_return(come_back):
        page.goto("about:blank")
        come_back()

    for step in (
        page.reload,
        lambda: leave_and_return(page.go_back),
        lambda: leave_and_return(lambda: page.goto(address)),
    ):
        step()
        expect(page.locator("#grid td.id")).to_have_text(["a_family.a_graph_about_Sum[dtype:float64+n:1]"])
        expect(page.locator("#grid td.id")).to_be_in_viewport()
        expect(page.locator("#ops td.id")).to_have_text(["Sort"])
        assert [page.input_value(f"#{name}") for name in ("search", "backend")] == ["+n:1", "jax"]


def test_a_filter_from_another_report_is_told_and_can_be_cleared(show):
    page = show(catalog(["jax"]), at="#backend=mlx&matrix")
    expect(page.locator("#backend option:checked")).to_have_text("mlx (not in this report)")
    page.click("text=Clear the filters")
    expect(page.locator("#shown")).to_have_text("100 of 100 graphs")


def test_on_a_phone_nothing_is_cut_off_and_one_backend_stands_beside_the_names(show):
    page = show(catalog(), width=PHONE)
    assert fits_across(page)
    page.select_option("#backend", "jax")
    expect(page.locator("#grid th")).to_have_text(["Graph", "jax"])
    name, result = (cell.bounding_box() for cell in page.locator("#grid tbody tr:first-child td").all())
    assert name["x"] + name["width"] <= result["x"] and fits_across(page)


@pytest.mark.parametrize("width", [800, DESKTOP])
@pytest.mark.parametrize("backends", [BACKENDS, [f"backend{n}" for n in range(14)]], ids=["7", "14"])
def test_headings_stay_above_their_columns(show, width, backends):
    page = show(catalog(backends), width=width)
    for table in ("#grid", "#ops"):
        line = page.locator(f"{table} tbody tr >> nth=40")
        line.evaluate("line => line.scrollIntoView({block: 'center'})")
        heading = page.locator(f"{table} th").last
        uncovered = """th => {const {x, y} = th.getBoundingClientRect();
            return document.elementFromPoint(x + 2, y + 2) === th}"""
        assert heading.evaluate(uncovered)
        assert heading.bounding_box()["x"] == line.locator("td").last.bounding_box()["x"]
    assert fits_across(page)


def test_coverage_has_counts_and_filters_and_leads_to_the_graphs(show):
    run = catalog()
    installed = [*(f"Other{n}" for n in range(274)), *{row.subject[0] for row in run.results}]
    page = show(replace(run, run=replace(run.run, all_ops=installed)))
    expect(page.locator("#extent")).to_have_text("50 of 324 Ops were run.")
    expect(page.locator("#op-counts .count.not_run")).to_have_text(["274"] * len(BACKENDS))
    page.click("#op-counts .count.diverges")
    expect(page.locator("#ops td")).to_have_text(["Sum", "diverges"])
    page.click("#ops a")
    expect(page.locator("#grid .chip")).to_have_text(["wrong dtype"] * 2)
    page.go_back()
    expect(page.locator("#shown")).to_have_text("100 of 100 graphs")


def test_search_finds_a_status_and_a_word_of_a_cause(show):
    page = show(catalog())
    for words, op in (("unsupported", "Sort"), ("Accumulator", "Sum"), ("wrong dtype jax", "Sum")):
        page.fill("#search", words)
        expect(page.locator("#grid td.id")).to_contain_text([op, op])
        expect(page.locator("#shown")).to_have_text("2 of 100 graphs")
    page.select_option("#backend", "mlx")
    expect(page.locator("#shown")).to_have_text("0 of 100 graphs")


def test_a_link_leads_to_its_row_without_encoding_or_else_to_a_message(show):
    names = ["sort[axis:-1+grad]", "zoë & co.py:3 100%", "a=b&c#d@e"]
    page = show(run_of(row(name, backend=backend) for name in names for backend in ("jax", "mlx")))
    address = page.url
    for place, title in (
        *((f"row={name}@mlx", f"pass {name} on mlx") for name in names),
        ("cause-gone", "This page has no “cause-gone”"),
        (f"row={names[0]}", f"Several rows are named {names[0]}"),
        ("row=sort[gone]@jax", "This page has no row sort[gone]@jax"),
    ):
        page.goto(f"{address}#{place}")
        expect(page.locator("#detail h3")).to_have_text(title)
    page.click("#detail a >> nth=0")
    expect(page.locator("#detail h3")).to_have_text(f"pass {names[0]} on jax")


def test_what_is_new_shows_every_backend(show):
    many = [row(f"g{n}", "error", ops=[f"Op{n // 2}"]) for n in range(20)]
    page = show(run_of([*many, row("rare", "crash", "mlx")]))
    expect(page.locator("#news")).to_contain_text("rare on mlx")
    page.click("text=All 20 new rows on jax")
    expect(page.locator("#shown")).to_have_text("20 of 21 graphs")


def test_merged_releases_say_whose_version_each_column_has(show):
    page = show(run_of([row("a")]), run_of([row("a", "error")], pytensor="3.3.0"))
    expect(page.locator("#grid th")).to_have_text(["Graph", "jax (PyTensor 3.4.1)", "jax (PyTensor 3.3.0)"])
    page.click(".count.new")
    page.click("#grid a.chip")
    page.reload()
    expect(page.locator("#detail h3")).to_have_text("error a on jax (PyTensor 3.3.0)")


def test_closing_rows_leaves_no_entry_to_step_back_over(show):
    page = show(catalog())
    start = page.url
    page.click("nav >> text=Graphs")
    listed = page.url
    for close in (lambda: page.click("#close"), lambda: page.keyboard.press("Escape"), page.go_back):
        page.click("#grid a.chip >> nth=3")
        page.click("#detail .others a >> nth=0")
        close()
        expect(page).to_have_url(listed)
        expect(page.locator("#detail")).to_be_hidden()
        expect(page.locator("#grid a.chip >> nth=3")).to_be_focused()
    page.go_back()
    expect(page).to_have_url(start)


def test_a_row_links_to_its_cause_and_the_focus_follows_each_jump(show):
    page = show(catalog())
    page.press(".scores .count.known", "Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#search")).to_be_focused()
    page.press("#grid a.chip >> nth=0", "Enter")
    page.press("#detail a:has-text('narrow')", "Enter")
    expect(page.locator("#cause-narrow")).to_be_focused()
    expect(page.locator("#cause-narrow")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#detail")).to_contain_text("The accumulator is too narrow.")
    page.go_forward()
    page.click("text=Its graphs in this report")
    expect(page.locator("#shown")).to_have_text("2 of 100 graphs")


def test_the_focus_goes_on_to_the_rows_that_were_added(show):
    page = show(catalog())
    page.press("#grid .more", "Enter")
    expect(page.locator("#grid tbody tr >> nth=80")).to_be_focused()


def test_copying_says_so_for_a_moment(show):
    page = show(run_of([row("a", "error", rerun=MARKUP)]), at="#row=a")
    button = page.locator("#detail .copy")
    button.click()
    expect(button).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == MARKUP
    expect(button).to_have_text("Copy")


def test_the_divergences_follow_the_filters_and_a_reload_keeps_what_was_shown(show):
    page = show(catalog())
    page.click("#grid .more")
    page.reload()
    expect(page.locator("#grid tbody tr")).to_have_count(100)
    expect(page.locator("#groups")).to_contain_text("The accumulator")
    page.select_option("#backend", "mlx")
    expect(page.locator("#groups")).to_contain_text("No row that fits the filters diverges.")


def test_closing_a_shared_row_shows_the_list(show):
    page = show(catalog(), at="#q=Sort&row=a_family.a_graph_about_Sort[dtype:float64+n:0]@mlx")
    page.click("#close")
    expect(page.locator("#shown")).to_have_text("2 of 100 graphs")
    expect(page.locator("#grid")).to_be_in_viewport()


def test_a_phone_shows_whole_words_and_large_buttons(show):
    page = show(catalog(), width=PHONE)
    assert page.eval_on_selector_all("#grid .chip", "all => all.every(c => c.scrollWidth <= c.clientWidth)")
    page.click("#grid a.chip >> nth=0")
    assert page.locator("#close").bounding_box()["height"] >= 44


def test_coverage_counts_the_graphs_that_a_backend_declines(show):
    about = {"subject": ["Sum"], "reached": ["Sum"]}
    page = show(run_of([row("a", **about), row("b", "unsupported", **about)]))
    expect(page.locator("#ops td + td")).to_have_text("passes1 declined")


@at_both_widths
def test_the_causes_can_be_searched_linked_and_copied(context, cli, width):
    assert cli("causes", "--out", ".")[0] == 0
    page = context.new_page()
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path("causes.html").absolute().as_uri() + "#cause_backend=jax&causes")
    page.fill("[name=cause_q]", "categorical probabilities draws")
    page.reload()
    expect(first := page.locator("article:visible").first).to_have_id("cause-jax-categorical-takes-logit")
    first.locator("summary").click()
    first.locator(".copy").last.click()
    expect(first.locator(".copy").last).to_have_text("Copied")
    assert "def test_jax_categorical" in page.evaluate("navigator.clipboard.readText()") and fits_across(page)
    page.close()


def test_the_command_that_is_copied_from_a_row_gives_that_row(show, cli):
    graphs = "ordering.sort[axis:0]", "algebra.cosh_then_arccosh[plain]"
    cli("run", *(f"--id={graph}" for graph in graphs), "-b", "py", "--out", "first")
    page = show(storage.read(Path("first")), at=f"#row={graphs[1]}@py")
    page.locator("#detail .copy").first.click()
    expect(page.locator("#detail .copy").first).to_have_text("Copied")
    cli(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])
    assert statuses("reports/rerun") == {k: v for k, v in statuses("first").items() if k[0] == graphs[1]}


def test_a_status_finds_a_row_that_has_it_beside_a_worse_one(show):
    both = row("mixed", "wrong_dtype")
    both = replace(both, findings=[*both.findings, *row("mixed", "wrong_value").findings])
    page = show(run_of([both, row("other")]), at="#status=wrong_value&matrix")
    expect(page.locator("#grid td.id")).to_have_text(["mixed"])


def with_causes():
    shared = {f"shared{n}": Cause("Everywhere.", every_backend=True) for n in range(3)}
    return replace(catalog(), causes={"narrow": Cause("Too narrow.", backends=["jax"])} | shared)


def test_the_headings_count_the_causes_that_are_shown(show):
    page = show(with_causes(), at="#cause_backend=jax&causes")
    expect(page.locator("#causes .tag")).to_have_text(["4 causes"] * 2)
    page.select_option("[name=cause_scope]", "A backend's own")
    expect(page.locator("#causes .tag")).to_have_text(["1 cause"] * 2)


def test_a_link_to_a_cause_clears_the_filter_that_hides_it(show):
    page = show(with_causes(), at="#cause_q=everywhere&row=a_family.a_graph_about_Sum[dtype:float64+n:0]@jax")
    page.click("dialog a[href='#cause-narrow']")
    expect(page.locator("#cause-narrow")).to_be_in_viewport()


def test_a_reload_keeps_the_open_folds_and_the_place(show):
    page = show(with_causes())
    page.click("#groups summary")
    page.locator("#groups details details summary").last.click()
    page.locator("#cause-shared2").scroll_into_view_if_needed()
    before, folds = (
        page.locator("#cause-shared2").bounding_box(),
        page.locator("#groups details[open]").count(),
    )
    page.reload()
    assert page.locator("#groups details[open]").count() == folds > 3
    assert page.locator("#cause-shared2").bounding_box() == before


def test_on_a_phone_a_thumb_can_hit_each_target_and_each_cell_has_its_title(show):
    page = show(with_causes(), width=PHONE)
    targets = page.locator(":is(nav a, a.chip, a.count, summary, button, select):visible")
    sizes = targets.evaluate_all("all => all.map((one) => Math.min(one.offsetWidth, one.offsetHeight))")
    assert len(sizes) > 100 and min(sizes) >= 44
    titles = page.locator("#grid tbody tr").first.locator("td + td")
    shown = titles.evaluate_all("all => all.map((one) => getComputedStyle(one, '::before').content)")
    assert shown == [f'"{name}"' for name in BACKENDS] and fits_across(page)
