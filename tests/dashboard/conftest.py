import pytest
from playwright.sync_api import expect

from support.browser import DESKTOP, chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on a request that would need the internet."""
    with browser.new_context(viewport=DESKTOP) as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda note: "Content Security Policy" in note.text and problems.append(note.text))
        page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or problems.append(r.url))
        yield page
    assert not problems
