"""Build one lesson, and read it as a visitor does."""

import os
import shutil
import subprocess
import sys

import ipywidgets as widgets
import numpy as np
import pytest
from PIL import Image
from real_lab import BROWSER, chromium
from real_site import CLIPPED, LAPTOP, PHONE, Reader, served

from fairlearnkit import teaching
from website import in_kernel, lesson_page
from website.repository import ROOT

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"),
    reason="no Chromium or Chrome on PATH: install one to run the browser tests",
)
LESSON = "lessons/02-prejudice-remover"
START = "lessons/00-start-here.html"


def build(folder, *arguments):
    options = ["--out", folder / "course", "--work", folder / "work"]
    options += ["--repository", "https://github.com/OWNER/NAME.git"]
    command = [sys.executable, "-m", "website", *arguments, *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    built = build(folder, "02")
    assert built.returncode == 0 and "4/4" in built.stderr, built.stderr
    return folder / "course"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, site):
    """Opens a page from disk, or under a sub-path. Nothing may go wrong, or leave the site."""
    readers = []
    with served(site) as address:

        def visit(name, *, from_disk=True, **device):
            readers.append(Reader(browser, site.as_uri() if from_disk else address, **device))
            readers[-1].open(name)
            return readers[-1]

        yield visit
    for reader in readers:
        assert reader.faults == [] and reader.elsewhere() == []
        reader.window.close()


def shown(figure):
    picture = figure.locator("img").first
    picture.evaluate("picture => picture.decode()")
    return picture.get_attribute("src").rpartition("/")[2]


@pytest.mark.parametrize("from_disk", [True, False])
def test_the_front_pages_slider_follows_a_finger_and_the_keys(visit, from_disk):
    page = visit("index.html", from_disk=from_disk, **PHONE).page
    figure, slider = page.locator(".explorer"), page.get_by_role("slider", name="threshold")
    expect(slider).to_be_in_viewport()
    expect(figure).to_contain_text("25 or under, 58%; over 25, 70%")  # as the lesson claims
    slider.tap(position={"x": 2, "y": 15})
    expect(figure).to_contain_text("25 or under, 100%; over 25, 100%")
    slider.press("End")
    expect(figure).to_contain_text("25 or under, 0%; over 25, 0%")
    expect(slider).to_have_attribute("aria-valuetext", "1.00")
    assert shown(figure) == "50.webp"


@pytest.mark.parametrize("device", [PHONE, LAPTOP], ids=["phone", "laptop"])
@pytest.mark.parametrize("name", [f"{LESSON}.html", "index.html", "docs/api.html"])
def test_a_page_fits_its_screen_and_describes_its_pictures(visit, name, device):
    reader = visit(name, from_disk=False, **device)
    assert reader.too_wide() == []
    for figure in reader.page.locator("figure").all():
        assert len(figure.locator("img").first.get_attribute("alt")) > 30


def test_a_lesson_has_set_formulas_folded_answers_and_its_way_to_colab(visit):
    page = visit(f"{LESSON}.html", **PHONE).page
    assert page.locator("math").count() > 50 and "$" not in page.locator(
        "article"
    ).inner_text().replace("$50", "")
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
    expect(page.get_by_role("link", name="Open in Colab")).to_have_attribute(
        "href",
        "https://colab.research.google.com/github/OWNER/NAME/blob/colab/02-prejudice-remover.ipynb",
    )
    task = page.locator(".task").first
    expect(task.get_by_text("NotImplementedError")).to_be_visible()
    expect(task.locator(".solution pre")).to_be_hidden()
    expect(task.get_by_text("Hint 2 of")).to_be_hidden()
    task.get_by_text("Hint 1 of").click()
    expect(task.get_by_text("Hint 2 of")).to_be_visible()
    task.locator(".solution summary").click()
    expect(task.locator(".solution pre")).to_contain_text("return")

    left, right = page.locator(".picture:has(span + span)").first.locator("span").all()[:2]
    assert right.bounding_box()["y"] >= left.bounding_box()["y"] + left.bounding_box()["height"] - 1


def test_a_letter_gets_its_checks_reply_and_a_prediction_outlasts_a_reload(visit):
    page = visit(START, from_disk=False).page
    for letter in "ab":
        page.get_by_role("button", name=letter, exact=True).press("Enter")
        reply = in_kernel.judge("what-the-curves-show", letter).message
        expect(page.locator(".reply:visible")).to_have_text(
            f"{'✓' if letter == 'b' else '✗'} {reply}"
        )

    form, words = page.locator(".answer").first, "<img src=x> They would <b>meet"
    form.locator("textarea").fill(words)
    form.get_by_role("button", name="Commit").click()
    page.reload()
    expect(form.locator("textarea")).to_have_value(words)
    expect(form.locator("textarea")).not_to_be_editable()
    expect(page.locator(".answer textarea").last).to_be_empty()


def test_search_finds_a_lesson_a_term_and_a_docstring_from_disk(visit):
    results = visit("search.html?q=prejudice").page.locator("ul.search")
    for page in "02-prejudice-remover", "glossary", "fairlearnkit.PrejudiceRemover":
        expect(results.locator(f"a[href*='{page}.html']").first).to_be_visible()


def test_the_api_spells_a_fitted_attribute_in_full(visit):
    page = visit("reference/fairlearnkit.PrejudiceRemover.html").page
    assert {"coef_", "groups_, classes_"} <= set(page.locator("li strong").all_text_contents())


@pytest.mark.parametrize("name", [f"{LESSON}.html", f"{LESSON}-slides.html"])
def test_the_theme_follows_the_system(visit, name):
    colour = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    light, dark = (
        int(visit(name, color_scheme=scheme).page.evaluate(colour)) for scheme in ("light", "dark")
    )
    assert dark < 40 and light > 240


def test_slides_have_no_code_nothing_clipped_and_sliders_that_work(visit):
    page = visit(f"{LESSON}-slides.html", **LAPTOP).page
    assert page.evaluate(CLIPPED) == [] and page.locator("section").count() > 20
    assert (
        page.locator(".highlight").count() == 0
        and "def " not in page.locator(".slides").text_content()
    )
    number = page.evaluate(
        "Reveal.getSlides().findIndex(slide => slide.querySelector('.explorer'))"
    )
    page.evaluate("number => Reveal.slide(number)", number)
    figure = page.locator(".present .explorer")
    figure.get_by_role("slider").press("ArrowRight")
    expect(figure.locator("img[src$='/1.webp']").first).to_be_visible()
    assert page.evaluate("Reveal.getIndices().h") == number
    page.keyboard.press("PageDown")
    assert page.evaluate("Reveal.getIndices().h") == number + 1


def test_every_kind_of_control_shows_the_frame_of_its_own_setting(site, visit, monkeypatch):
    def draw(axes, band, by, flag, rng):
        axes[1].set_facecolor("red" if flag else "blue")
        return f"<{band}> {by} {flag} {rng.random():.3f}"

    described = []
    monkeypatch.setattr(
        in_kernel, "display", lambda data, raw: described.append(data[in_kernel.JSON])
    )
    monkeypatch.setattr(in_kernel.grid, "NOISE_DRAWS", 2)
    for name in "explore", "figure":  # the recorder replaces them
        monkeypatch.setattr(teaching, name, None)
    controls = {
        "band": widgets.IntRangeSlider(value=(0, 1), min=0, max=2),
        "by": widgets.Dropdown(options={"A": 7, "B": 8}, value=8),
        "flag": widgets.Checkbox(False),
    }
    in_kernel.Recorder(site / "own").explore(
        draw, alt="Two panels.", panels=2, size=(3, 1), **controls
    )
    html = lesson_page.picture(described[0], "own").partition("\n")[2].rstrip("~")
    shutil.copy(ROOT / "website/static/explorer.js", site / "own")
    (site / "own.html").write_text(
        f'<meta charset="utf-8"><script src="own/explorer.js"></script>{html}', "utf-8"
    )

    page = visit("own.html").page
    readout = page.locator(".readout")
    first, second = (f"{np.random.default_rng(seed).random():.3f}" for seed in (0, 1))
    expect(readout).to_have_text(f"<(0, 1)> 8 False {first}")
    page.get_by_role("slider", name="band (lower)").press("End")
    page.get_by_role("combobox").select_option("A")
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="New noise").click()
    expect(readout).to_have_text(f"<(2, 2)> 7 True {second}")
    picture = Image.open(site / "own" / described[0]["folder"] / shown(page.locator("figure")))
    red, _, blue = np.mean(picture.convert("RGB"), axis=(0, 1))
    assert red > blue + 20


def test_a_rebuild_draws_nothing_again_and_a_wrong_number_is_named(site):
    dates = {path: path.stat().st_mtime_ns for path in (site / "pictures").rglob("*")}
    assert "0 of 2 lessons have changed" in build(site.parent, "02").stdout
    assert {path: path.stat().st_mtime_ns for path in dates} == dates
    assert "There is no lesson 2. The numbers are 00, 01," in build(site.parent, "2").stderr
