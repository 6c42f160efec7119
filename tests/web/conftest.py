import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(scope="session")
def chromium():
    """The system's Chromium, headless, with every name but this machine's made unknown."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("needs chromium on PATH")
    flags = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def talk():
    """Sends requests over a new link to a server, one at a time, and gives the replies."""
    import aiohttp

    async def run(server, requests, options):
        async with aiohttp.ClientSession() as session, session.ws_connect(server.address + "link", **options) as link:
            replies = []
            for request in requests:
                await link.send_str(request)
                replies.append((await link.receive()).data)
            return replies

    with ThreadPoolExecutor(1) as thread:  # Playwright keeps a loop running on this one
        yield lambda server, *requests, **options: thread.submit(asyncio.run, run(server, requests, options)).result()


@pytest.fixture
def page(chromium):
    """A new 1280 x 800 tab. A script error, a missing file or a breach of the page's policy fails the test.

    The policy forbids `wait_for_function` with a string: wait with locators and `expect`.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    context = chromium.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(120_000)
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error.stack or error.message))
    tab.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    yield tab
    context.close()
    assert not errors
