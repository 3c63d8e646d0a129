import os
import urllib.error
import urllib.request

import nbformat
import pytest
from real_lab import BROWSER, KERNEL, LAST_CODE_CELL, NOTEBOOK, PICTURE, real_lab

from fairlearnkit.files import shipped
from fairlearnkit.teaching.pictures.view import STILL

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"),
    reason="no Chromium or Chrome on PATH: install one to run the browser tests",
)
FIRST = "00-start-here"
HANDLE = ".noUi-handle"
PROGRESS = f"JSON.stringify({LAST_CODE_CELL}.outputs.toJSON())"


@pytest.fixture(scope="module")
def running_lab(tmp_path_factory):
    assert BROWSER, "CI must run the browser tests, but there is no Chromium on PATH"
    with real_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(running_lab):
    """The lab, with its lessons as they are shipped and no kernel left over."""
    for lesson in shipped("lessons").glob("*.ipynb"):
        (running_lab.server.course / lesson.name).write_bytes(lesson.read_bytes())
    yield running_lab
    running_lab.close()


def stored(name, what):
    cells = nbformat.read(shipped("lessons") / f"{name}.ipynb", as_version=4).cells
    return sum(what in str(output) for cell in cells for output in cell.get("outputs", []))


def expect_pictures(lab, name):
    loaded = f"[...document.querySelectorAll('{PICTURE}')].filter(i => i.naturalWidth > 300).length"
    lab.page.wait_for_function(f"{loaded} === {stored(name, 'image/png')}")
    expect(lab.page.get_by_text("model not found")).to_have_count(0)
    expect(lab.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def expect_stills(lab, name):
    expect(lab.page.get_by_text(STILL).filter(visible=True)).to_have_count(stored(name, STILL))
    expect(lab.page.locator(HANDLE).filter(visible=True)).to_have_count(0)
    expect_pictures(lab, name)


def expect_live(lab, name):
    expect(lab.explorers()).to_have_count(stored(name, STILL))
    expect(lab.page.get_by_text(STILL).filter(visible=True)).to_have_count(0)
    expect_pictures(lab, name)
    explorer = lab.explorers().first
    before = lab.picture(explorer)
    handle = explorer.locator(HANDLE).first
    is_at_the_end = handle.evaluate("handle => handle.ariaValueNow === handle.ariaValueMax")
    assert lab.press(explorer, handle, "ArrowLeft" if is_at_the_end else "ArrowRight")
    assert lab.picture(explorer) != before


def test_the_server_is_local_and_wants_its_token(running_lab):
    address = running_lab.server.address
    assert address.startswith(("http://localhost:", "http://127.0.0.1:"))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        direct.open(f"{address}api/contents")


@pytest.mark.parametrize("name", ["02-prejudice-remover", "11-unit-circle"])
def test_run_all_turns_stills_into_explorers_and_stays_at_the_top(lab, name):
    lab.open(name)
    expect_stills(lab, name)
    expect(lab.page.get_by_text("What you see was saved earlier")).to_be_visible()
    lab.run_all()
    expect(lab.page.get_by_text("is installed and running")).to_be_in_viewport()
    assert lab.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex") == 0
    expect_live(lab, name)


def reload(lab):
    lab.reload()


def reopen_the_tab(lab):
    lab.open(FIRST)


def start_a_new_server(lab):
    lab.page.close()
    lab.server.stop()
    lab.server.start()
    lab.open(FIRST)


def restart_the_kernel(lab):
    lab.page.evaluate(f"{KERNEL}.restart()")
    lab.wait_for_the_kernel()


@pytest.mark.parametrize("event", [reload, reopen_the_tab, start_a_new_server, restart_the_kernel])
def test_an_explorer_is_still_after_an_interruption_and_live_after_run_all(lab, event):
    lab.open(FIRST)
    lab.run_all()
    expect_live(lab, FIRST)
    lab.command("docmanager:save")
    event(lab)
    expect_stills(lab, FIRST)
    lab.run_all()
    expect_live(lab, FIRST)


def test_a_saved_explorer_shows_the_setting_that_it_was_left_on(lab):
    lab.open(FIRST)
    lab.run_all()
    explorer = lab.explorers().first
    lab.press(explorer, explorer.locator(HANDLE), "End")
    left_on = lab.picture(explorer)
    lab.page.wait_for_function(f"{NOTEBOOK}.model.toString().includes('threshold = 1')")
    assert lab.page.evaluate("document.activeElement.matches('.noUi-handle')")
    lab.command("docmanager:save")
    lab.reload()
    expect_stills(lab, FIRST)
    expect(lab.page.get_by_text("threshold = 1", exact=True)).to_have_count(1)
    expect(lab.page.get_by_text("25 or under, 0%; over 25, 0%")).to_have_count(1)
    assert left_on in lab.page.locator(PICTURE).get_attribute("src")


def test_an_explorer_is_still_once_its_kernel_is_shut_down(lab):
    lab.open(FIRST)
    lab.run_all()
    lab.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    expect_stills(lab, FIRST)


def test_a_long_drag_leaves_no_backlog_and_ends_on_the_right_picture(lab):
    lab.open(FIRST)
    slow = "def draw_approvals(ax, threshold):\n    __import__('time').sleep(0.3)"
    lab.rewrite("def draw_approvals(ax, threshold):", slow)  # slower than any hand
    lab.run_all()
    explorer = lab.explorers().first
    handle = explorer.locator(HANDLE)
    lab.press(explorer, handle, "End")
    at_the_end = lab.picture(explorer)
    lab.press(explorer, handle, "Home")

    lab.drag(handle, pixels=400, steps=100)  # through all 50 values
    count = """picture => {
        window.late = 0;
        new MutationObserver(() => window.late++).observe(picture, {attributeFilter: ['src']});
    }"""
    explorer.locator("img").evaluate(count)
    expect(explorer).to_contain_text("25 or under, 0%; over 25, 0%")
    lab.page.wait_for_timeout(1500)
    assert lab.page.evaluate("window.late") <= 2  # the frame under way, and the last
    assert lab.picture(explorer) == at_the_end


def test_a_students_step_drives_the_picture(lab):
    lab.open("11-unit-circle")
    lab.run_all()
    explorer = lab.explorers().filter(has_text="Δ = 0.")
    expect(explorer).to_contain_text("The reference stands in for length_sensitivity")
    stub = 'V take."""\n    raise NotImplementedError'
    formula = "2 * np.sqrt(1 / (n1 + n0) ** 2 + max(n0 / n1, n1 / n0) / tau / (n1 + n0))"

    lab.rewrite(stub, f'V take."""\n    return 2 * {formula}')
    lab.command("notebook:run-cell")
    box = explorer.get_by_label("Run my code even though it failed its check")
    expect(box).to_be_visible()
    expect(explorer).to_contain_text("Δ = 0.073")
    box.check()
    expect(explorer).to_contain_text("Δ = 0.146")
    expect(explorer).to_contain_text("✗ Running your code that failed its check")

    lab.rewrite(f"2 * {formula}", formula)
    lab.command("notebook:run-cell")
    expect(explorer).to_contain_text("✓ Running your code: length_sensitivity.")
    expect(explorer).to_contain_text("Δ = 0.073")


def test_a_solution_typed_into_a_stub_takes_over_at_once_and_scratch_work_breaks_nothing(lab):
    lab.open(FIRST)
    lab.run_all()
    explorer = lab.explorers().first
    expect(explorer).to_contain_text("The reference stands in for share_selected")
    cell = lab.type_into_stub(
        "share_selected", ["own = decisions[z == group]", "return own.mean()"]
    )
    expect(cell).to_contain_text("✓ share-selected")
    expect(explorer).to_contain_text("✓ Running your code: share_selected.")
    lab.page.wait_for_function(f"{PROGRESS}.includes('1 of 3 exercises solved')")
    assert lab.press(explorer, explorer.locator(HANDLE).first, "End")
    expect(explorer).to_contain_text("25 or under, 0%; over 25, 0%")

    lab.rewrite("own.mean()", "own.sum()")
    lab.command("notebook:run-cell")
    expect(explorer).to_contain_text("The reference stands in for share_selected")
    lab.page.wait_for_function(f"{PROGRESS}.includes('0 of 3 exercises solved')")

    # Scratch work, in a cell of one's own, under a name that the explorer's cell needs.
    lab.command("notebook:insert-cell-below")
    lab.page.evaluate(f"{NOTEBOOK}.content.activeCell.model.sharedModel.setSource('test = 3')")
    lab.command("notebook:run-all-below")
    expect(lab.page.get_by_text("your value is now my_test")).to_have_count(1)
    expect(explorer).to_contain_text("25 or under, 58%; over 25, 70%")


def test_a_term_opens_the_glossary_at_its_entry(lab):
    lab.open(FIRST)
    lab.page.locator("a[href*='glossary.md'][href$='#threshold']").first.click()
    entry = lab.page.locator(".jp-MarkdownViewer").get_by_role("heading", name="threshold")
    expect(entry.last).to_be_in_viewport()


def test_a_new_kernel_says_what_to_run(lab):
    lab.open(FIRST)
    cell = lab.type_into_stub("share_selected", ["return 1"])
    expect(cell).to_contain_text("○ check comes from another cell")
    expect(cell).to_contain_text("Choose Run ▸ Run All Cells")
    expect(cell).to_contain_text("NameError")
    lab.rewrite('check("share-selected"', 'chek("share-selected"')
    lab.command("notebook:run-cell")
    expect(cell).to_contain_text("name 'chek' is not defined")
    expect(cell).not_to_contain_text("comes from another cell")


def test_explorers_work_in_notebook_7(lab):
    lab.open(FIRST, front_end="notebooks")
    assert lab.page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    expect_stills(lab, FIRST)
    lab.run_all()
    explorer = lab.explorers().first
    before = lab.picture(explorer)
    lab.drag(explorer.locator(HANDLE), pixels=400, steps=2)
    expect(explorer).to_contain_text("25 or under, 0%; over 25, 0%")
    lab.page.wait_for_timeout(500)
    assert lab.picture(explorer) != before
    lab.command("docmanager:save")
    lab.reload()
    expect_stills(lab, FIRST)


LONG_READOUT = """
from ipywidgets import FloatRangeSlider
band = FloatRangeSlider(value=[-10.25, 10.75], min=-20, max=20, readout_format=".4f")
other = FloatRangeSlider(description="the next label")
explore(lambda ax, band, other: "", band=band, other=other, alt="Two ranges.")
print("incomprehensibilities " * 40)"""
LINES_OF_EACH_WORD = """pre => {
    pre.normalize();
    const text = document.createTreeWalker(pre, NodeFilter.SHOW_TEXT).nextNode();
    return [...text.data.matchAll(/\\w+/g)].map(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length;
    });
}"""


def test_a_readout_fits_its_control_and_printed_words_stay_whole(lab):
    lab.open(FIRST)
    lab.page.evaluate(f"code => {LAST_CODE_CELL}.sharedModel.setSource(code)", LONG_READOUT)
    lab.run_all()
    printed = lab.page.locator(".jp-RenderedText pre", has_text="incomprehensibilities")
    printed.scroll_into_view_if_needed()
    assert set(printed.evaluate(LINES_OF_EACH_WORD)) == {1}
    readout = lab.explorers().last.locator(".widget-readout").first
    assert readout.evaluate("box => box.scrollWidth <= box.clientWidth")
    box = readout.bounding_box()
    label = lab.explorers().last.get_by_text("the next label").bounding_box()
    assert box["x"] + box["width"] + 10 < label["x"]
