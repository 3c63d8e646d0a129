"""The built web edition's size, first loads and moves, and whether every page fits its screen.

python start.py site && python benchmarks/web_edition.py [FOLDER]
"""

from common import row, table, verdict  # isort: skip

import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "browser"))
from real_lab import chromium
from real_site import CLIPPED, LAPTOP, PHONE, Reader, served

SLOW_PHONE = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": 200e3,
    "uploadThroughput": 9e4,
}
# Milliseconds from each move until its picture is decoded and the next frame has been painted.
# Each move is made twice: while its control's pictures are fetched, and once they have all come.
MOVES = """async figure => {
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const moved = async (control, value) => {
        const began = performance.now();
        control.value = value;
        if (control.type === 'checkbox') control.checked = value === 1;
        control.dispatchEvent(new Event(control.matches('button') ? 'click' : 'input'));
        do await painted(); while (figure.hasAttribute('aria-busy'));
        await figure.querySelector('img').decode();
        return performance.now() - began;
    };
    const fetched = () => performance.getEntriesByType('resource').length;
    const allHaveCome = async () => {
        do {
            performance.clearResourceTimings();
            await new Promise(done => setTimeout(done, 250));
        } while (fetched());
    };
    const times = {fetching: [], loaded: []};
    for (const control of figure.querySelectorAll('[data-axis]')) {
        const last = Number(control.max || (control.length ?? 2) - 1);
        const values = [...new Set([0, Math.floor(last / 2), last])];
        for (const value of values) times.fetching.push(await moved(control, value));
        await allHaveCome();
        for (const value of values) times.loaded.push(await moved(control, value));
    }
    return times;
}"""


def first_load(reader, name):
    """The bytes, uncompressed, that a new visitor fetches to see a page."""
    reader.open(name).wait_for_load_state("networkidle")
    return sum(request.sizes()["responseBodySize"] for request in reader.requests)


def seconds_to_a_moving_slider(browser, address):
    """On a phone with a slow connection, and a quarter of this machine's speed."""
    reader = Reader(browser, address, **PHONE)
    tools = reader.window.new_cdp_session(reader.page)
    tools.send("Network.emulateNetworkConditions", SLOW_PHONE)
    tools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    began = time.monotonic()
    page = reader.open("index.html")
    before = page.locator(".readout").text_content()
    page.locator("[type=range]").tap(position={"x": 20, "y": 15})
    page.locator(".readout", has_not_text=before).wait_for()
    return time.monotonic() - began


def visit(browser, address, name, loads, moves):
    """Note a page's first load and its moves. Returns what is wrong with it."""
    faults, is_slides = [], "-slides" in name
    for device in [LAPTOP] if is_slides else [LAPTOP, PHONE]:
        reader = Reader(browser, address, **device)
        loads[name] = max(loads.get(name, 0), first_load(reader, name))
        if device is PHONE:
            for figure in reader.page.locator(".explorer").all():
                figure.scroll_into_view_if_needed()
                for state, times in figure.evaluate(MOVES).items():
                    moves[state] += times
        faults += reader.page.evaluate(CLIPPED) if is_slides else reader.too_wide()
        faults += [*reader.faults, *reader.elsewhere()]
        reader.window.close()
    return faults


if __name__ == "__main__":
    site = Path(sys.argv[1] if sys.argv[1:] else ROOT / "_site").resolve()
    pages = sorted(path.relative_to(site).as_posix() for path in site.rglob("*.html"))
    size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file()) / 1e6
    loads, moves, faulty = {}, {"fetching": [], "loaded": []}, 0
    with chromium() as browser, served(site) as address:
        seconds = seconds_to_a_moving_slider(browser, address)
        for name in pages:
            if faults := visit(browser, address, name, loads, moves):
                print(name, faults, flush=True)
                faulty += 1
    largest = max(loads.values()) / 1e6
    table("Figure", "Measured", "Target")
    frames = len(list(site.rglob("*.webp")))
    row(f"The site, with {frames:,} pictures", f"{size:.0f} MB", verdict("100 MB", size < 100))
    row("The largest first load", f"{largest:.2f} MB", verdict("1.5 MB", largest < 1.5))
    for state, times in moves.items():
        row(
            f"A move, {state}: the median and the slowest of {len(times)}",
            f"{np.median(times):.0f} and {max(times):.0f} ms",
            verdict("50 ms", max(times) <= 50) if state == "loaded" else "",
        )
    row("From the link to a moved slider", f"{seconds:.1f} s", verdict("10 s", seconds <= 10))
    row(f"Pages with a fault, of {len(pages)}", str(faulty), verdict("0", not faulty))
