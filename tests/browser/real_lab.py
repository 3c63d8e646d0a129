"""Work through the lessons in Chromium, as a student does."""

import shutil
import sys
from contextlib import contextmanager

from lab_server import Server

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PICTURE = ".jp-OutputArea img"
NOTEBOOK = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{NOTEBOOK}?.sessionContext?.session?.kernel"
LAST_CODE_CELL = f"[...{NOTEBOOK}.model.cells].findLast(cell => cell.type === 'code')"

# Milliseconds from the next key press until the new picture is decoded, or null if none comes.
WATCH = """(explorer, patience) => {
    const picture = explorer.querySelector('img');
    window.moved = new Promise(done => {
        let pressed;
        const once = {once: true, capture: true};
        document.addEventListener('keydown', () => pressed = performance.now(), once);
        new MutationObserver((_, observer) => {
            observer.disconnect();
            picture.decode().finally(() => done(performance.now() - pressed));
        }).observe(picture, {attributeFilter: ['src']});
        setTimeout(() => done(null), patience);
    });
}"""
BYTES = """async picture => {
    const bytes = new Uint8Array(await (await fetch(picture.src)).arrayBuffer());
    return btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));
}"""


class Lab:
    def __init__(self, browser, server):
        self.window = browser.new_context(viewport={"width": 1280, "height": 900})
        self.window.set_default_timeout(120_000)
        self.server, self.page = server, None

    def open(self, name, front_end="lab/tree"):
        """Open a notebook in a new tab, and close the old tab. Notebook 7 is at "notebooks"."""
        if self.page:
            self.page.close()
        self.page = self.window.new_page()
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(
            f"{self.server.address}{front_end}/{name}.ipynb?reset&token={self.server.token}"
        )
        self.wait_for_the_kernel()

    def reload(self):
        self.page.reload()
        self.wait_for_the_kernel()

    def wait_for_the_kernel(self):
        self.page.wait_for_function(f"{KERNEL}?.status === 'idle'")

    def command(self, name):
        self.page.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)

    def explorers(self):
        return self.page.locator(".flk-explorer")

    def run_all(self):
        self.page.evaluate(f"{LAST_CODE_CELL}.executionCount = null")
        self.page.locator(".lm-MenuBar").get_by_text("Run", exact=True).click()
        self.page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        self.page.wait_for_function(f"{LAST_CODE_CELL}.executionCount > 0")
        self.explorers().first.wait_for(state="attached")

    def rewrite(self, old, new):
        """Edit the one cell that holds the text `old`, and select it."""
        edit = f"""([old, fresh]) => {{
            const notebook = {NOTEBOOK}.content;
            const texts = notebook.widgets.map(cell => cell.model.sharedModel);
            const place = texts.findIndex(text => text.getSource().includes(old));
            texts[place].setSource(texts[place].getSource().replace(old, () => fresh));
            notebook.activeCellIndex = place;
        }}"""
        self.page.evaluate(edit, [old, new])

    def type_into_stub(self, function, lines):
        """Click on the last line of a function's stub, type over it, and press Shift+Enter."""
        cell = self.page.locator(".jp-CodeCell", has_text=f"def {function}(")
        cell.scroll_into_view_if_needed()
        cell.locator(".cm-line", has_text="raise NotImplementedError").click()
        for key in "End", "Shift+Home", "Delete":
            self.page.keyboard.press(key)
        self.page.keyboard.type("\n".join(lines))  # the editor indents each new line
        self.page.keyboard.press("Shift+Enter")
        return cell

    def picture(self, explorer):
        """The PNG that is on the page, in base 64."""
        return explorer.locator("img").evaluate(BYTES)

    def press(self, explorer, control, key, patience=30_000):
        """Press a key on a control, and return the milliseconds until the new picture."""
        control.scroll_into_view_if_needed()
        explorer.evaluate(WATCH, patience)
        control.press(key)  # it takes the focus first, which the notebook may just have moved
        return self.page.evaluate("window.moved")

    def drag(self, handle, pixels, steps):
        handle.hover()
        self.page.wait_for_timeout(500)  # cells that come into view can move the page
        handle.hover()
        box = handle.bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + pixels, box["y"] + box["height"] / 2, steps=steps)
        self.page.mouse.up()

    def choose_next(self, explorer, menu, patience=30_000):
        """The same for a menu, whose arrow keys JupyterLab keeps for moving between cells."""
        menu.scroll_into_view_if_needed()
        explorer.evaluate(WATCH, patience)
        menu.evaluate("""menu => {
            document.dispatchEvent(new KeyboardEvent('keydown'));
            menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
            menu.dispatchEvent(new Event('change', {bubbles: true}));
        }""")
        return self.page.evaluate("window.moved")

    def close(self):
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.close()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=BROWSER, args=[*quiet, "--disable-quic", "--disable-gpu"]
        )
        yield browser
        browser.close()


@contextmanager
def real_lab(folder, python=sys.executable):
    server = Server(folder, python)
    try:
        server.start()
        with chromium() as browser:
            yield Lab(browser, server)
    finally:
        server.stop()
