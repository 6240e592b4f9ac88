"""The site as a visitor uses it, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.community import DISK_FULL, LOG, error_page, thread_page

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def open_site(browser, serve, database):
    """Open the home page. The test fails on a script error or a request to another host."""
    url, faults, pages = serve().url, [], []

    def open_home(**options):
        page = browser.new_page(base_url=url, **options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto("/")
        pages.append(page)
        return page

    yield open_home
    for page in pages:
        page.close()
    assert faults == []


def test_without_javascript_a_log_leads_to_its_error_its_thread_and_a_facet(open_site):
    page = open_site(java_script_enabled=False)
    page.get_by_label("Error or log").fill("step done\n" * 300 + LOG)
    page.get_by_role("button", name="Find the fix").click()
    expect(page.locator("h1")).to_contain_text(DISK_FULL)
    expect(page.get_by_text("export TMPDIR=/data/tmp").first).to_be_visible()
    assert page.url.endswith("/-/similar")

    page.get_by_role("link", name="About this error").click()
    expect(page.locator(".chart svg")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_contain_text("Your error")
    page.go_forward()

    page.get_by_role("link", name="Export stops halfway").first.click()
    expect(page.locator("#post-1 mark")).to_be_hidden()
    page.get_by_text("41 lines").click()
    expect(page.locator("#post-1 mark")).to_have_text(DISK_FULL)

    page.get_by_role("link", name="Tables").click()
    page.get_by_role("link", name="Threads", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(6)
    page.locator("#facet-tags").get_by_role("link", name="disk").click()
    expect(page.locator("tbody tr")).to_have_count(2)


def test_the_keyboard_alone_searches_and_copies_a_command(open_site):
    page = open_site(permissions=["clipboard-read", "clipboard-write"])
    expect(page.get_by_label("Error or log")).to_be_focused()
    page.keyboard.insert_text("No module named 'yaml'")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copy").first.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "pip install PyYAML"


def test_every_page_fits_a_phone_and_is_dark_when_asked(open_site, database):
    page = open_site(viewport={"width": 340, "height": 700}, color_scheme="dark")
    thread, error = thread_page(database, "Export stops halfway"), error_page(database, DISK_FULL)
    results = f"/-/similar?text={DISK_FULL}&fixed=1"
    for path in "/", results, error, thread, "/-/reports", "/knownfix", "/knownfix/threads":
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g)")
        assert max(map(int, colour)) < 60, path
