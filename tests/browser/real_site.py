"""Read the web edition in Chromium, from disk or from a server on this machine."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}

OPEN_EVERY_FOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
# What sticks out of the screen, unless it lies in a box that scrolls or is a window on a picture.
TOO_WIDE = """width => {
    const isInABox = part => (part = part.parentElement).matches('article') ? false
        : getComputedStyle(part).overflowX !== 'visible' || isInABox(part);
    const parts = [...document.querySelectorAll('article *')];
    const sticksOut = part => part.getBoundingClientRect().right > width + 1;
    const wide = parts.filter(part => sticksOut(part) && !isInABox(part));
    if (document.documentElement.scrollWidth > width) wide.push(document.body);
    return wide.map(part => part.textContent.slice(0, 60));
}"""
# The number of each slide with something beyond the screen, or in a box that would have to scroll.
CLIPPED = """() => Reveal.getSlides().flatMap((slide, number) => {
    Reveal.slide(number);
    const isClipped = part => {
        const {left, top, right, bottom} = part.getBoundingClientRect();
        const isABox = getComputedStyle(part).overflowX === 'auto';
        const scrolls = isABox && part.scrollWidth > part.clientWidth + 1;
        return scrolls || left < 0 || top < 0 || right > innerWidth || bottom > innerHeight - 25;
    };
    return [...slide.querySelectorAll(':not(img)')].some(isClipped) ? [number] : [];
})"""


class Reader:
    """A tab that notes every request, and everything that goes wrong."""

    def __init__(self, browser, root, **device):
        self.root, self.requests, self.faults = root, [], []
        self.window = browser.new_context(**device)
        self.page = self.window.new_page()
        self.page.on("request", self.requests.append)
        self.page.on("pageerror", self.faults.append)
        self.page.on("response", lambda r: r.status >= 400 and self.faults.append(r.url))
        self.page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))

    def open(self, name):
        self.page.goto(f"{self.root}/{name}")
        if "-slides" in name:
            self.page.wait_for_function("Reveal.isReady()")
        return self.page

    def elsewhere(self):
        """Requests that went beyond the site."""
        return [r.url for r in self.requests if not r.url.startswith((self.root, "data:"))]

    def too_wide(self):
        self.page.evaluate(OPEN_EVERY_FOLD)
        return self.page.evaluate(TOO_WIDE, self.page.viewport_size["width"])


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(site):
    """The site's address on loopback, under a sub-path as on GitHub Pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        finally:
            server.shutdown()
