import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.processes import spawn

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
DESKTOP = {"viewport": {"width": 1200, "height": 900}}


@pytest.fixture
def serve():
    """Starts `csi-sense dashboard`, and gives the link that it prints. `serve.processes` has them."""
    with ExitStack() as stack:

        def start(*options):
            server = stack.enter_context(spawn("dashboard", "--port", 0, *options, stderr=None))
            stack.callback(server.kill)
            start.processes.append(server)
            return server.stdout.readline().strip()

        start.processes = []
        yield start


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, which must then raise no script error and ask nothing of any other server."""
    faults = []

    def open_page(link, **device):
        page = browser.new_page(**(device or DESKTOP))
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda request: request.url.startswith(link.partition("#")[0]) or faults.append(request),
        )
        page.goto(link)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []
