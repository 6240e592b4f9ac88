"""The site as a visitor uses it, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.databases import store
from support.site_threads import DISK_FULL, LOG, NO_YAML, error_page, fenced, thread_page, topic

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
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
    expect(page.locator(".your-error")).to_contain_text(DISK_FULL)
    expect(page.get_by_text("export TMPDIR=/data/tmp").first).to_be_visible()
    assert page.url.endswith("/-/similar")

    page.get_by_role("link", name="About this error").click()
    expect(page.locator(".chart svg")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_contain_text("what fixed it")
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


def test_back_shows_each_form_as_it_was_and_a_click_loses_nothing(open_site):
    page = open_site(permissions=["clipboard-read", "clipboard-write"])
    page.context.add_cookies([{"name": "theme", "value": "dark", "url": page.url}])
    log, box = f"{LOG}\n$ ./report.sh\n{NO_YAML}\n", page.get_by_label("Error or log")
    box.fill(log)
    box.press("Control+Enter")
    first, other = (
        page.locator(".your-error code").inner_text(),
        page.locator(".other-errors button"),
    )
    other.click()
    expect(other).to_have_text(first)

    page.get_by_text("Filters and versions").click()
    page.get_by_label("Source").select_option("users")
    page.get_by_role("button", name="Find the fix").click()
    expect(page.locator("option[selected]")).to_have_text("users")
    expect(other).to_have_text(first)
    page.get_by_role("link", name="Copy a link to share").click()
    expect(page.get_by_role("link", name="Copied")).to_be_visible()
    assert "source=users" in page.evaluate("navigator.clipboard.readText()")

    page.go_back()
    expect(page.locator("[name=source]")).to_have_value("")
    page.go_back()
    page.go_back()
    expect(page.locator(".hero")).to_be_visible()
    expect(box).to_have_value(log)


def test_more_threads_appear_where_the_button_was_and_a_huge_paste_is_kept(open_site, database):
    store(database, *(topic(n, f"Import {n}", fenced(NO_YAML)) for n in range(10, 22)))
    page = open_site(viewport={"width": 800, "height": 500})
    box = page.get_by_label("Error or log")
    box.fill(NO_YAML)
    box.press("Control+Enter")
    page.get_by_role("button", name="Show more threads").click()
    expect(page.locator("#result-6")).to_be_in_viewport()

    page.evaluate("document.forms.paste.dataset.mostMegabytes = 0.001")
    box.fill(LOG * 20)
    box.press("Control+Enter")
    assert "once encoded" in box.evaluate("box => box.validationMessage")
    expect(box).to_have_value(LOG * 20)


def test_every_page_fits_a_phone_and_is_dark_when_asked(open_site, database):
    page = open_site(viewport={"width": 340, "height": 700}, color_scheme="dark")
    thread, error = thread_page(database, "Export stops halfway"), error_page(database, DISK_FULL)
    results = f"/-/similar?text={DISK_FULL}&fixed=1"
    others = "/-/browse", "/-/reports", "/knownfix", "/knownfix/threads"
    for path in "/", results, error, thread, *others:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g)")
        assert max(map(int, colour)) < 60, path


def test_a_picked_error_does_not_stick_to_the_next_paste(open_site):
    page = open_site()
    log, box = f"{LOG}\n$ ./report.sh\n{NO_YAML}\n", page.get_by_label("Error or log")
    box.fill(log)
    box.press("Control+Enter")
    picked = page.locator(".your-error code")
    first = picked.inner_text()
    page.locator(".other-errors button").click()
    expect(picked).not_to_have_text(first)
    box.fill(f"{log}done\n")
    page.get_by_role("button", name="Find the fix").click()
    expect(picked).to_have_text(first)


def test_large_text_neither_overlaps_nor_overflows(open_site):
    page = open_site(viewport={"width": 380, "height": 700})
    page.goto(f"/-/similar?text={DISK_FULL}&fixed=1")
    page.add_style_tag(content="html { font-size: 200% }")
    a, b = (page.locator(f".controls {part}").bounding_box() for part in ("summary", "> button"))
    assert a["x"] + a["width"] <= b["x"] or b["y"] + b["height"] <= a["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
