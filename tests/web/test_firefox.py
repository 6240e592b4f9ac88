"""The paste page in headless Firefox, which restores forms in ways of its own.

Playwright cannot open a page in Debian's Firefox, so Mozilla's Marionette drives it.
"""

import json
import os
import shutil
import subprocess
import time

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from support.site_threads import LOG, NO_YAML

TWO_ERRORS = f"{LOG}\n$ ./report.sh\n{NO_YAML}\n"
PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # so it reaches nothing but the site, by its number
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("These tests need Firefox on PATH.")
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 60
            while not (port.exists() and port.read_text()) and time.monotonic() < deadline:
                time.sleep(0.1)
            driver = Marionette("127.0.0.1", int(port.read_text()))
            driver.start_session()
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        """Wait for an element."""
        waiting = Wait(self.driver, 30, ignored_exceptions=errors.NoSuchElementException)
        return waiting.until(lambda driver: driver.find_element(By.CSS_SELECTOR, selector))

    def value(self, name):
        return self.find(f"#paste [name={name}]").get_property("value")

    def fill(self, text):
        box = self.find("#text")
        self.driver.execute_script("arguments[0].value = arguments[1]", [box, text])
        return box

    def search(self, text):
        self.fill(text)
        self.find("#paste .primary").click()

    @property
    def picked(self):
        return self.find(".your-error code").text


@pytest.fixture
def page(firefox, serve, database):
    firefox.navigate(serve().url)
    return Page(firefox)


def test_the_keyboard_searches_and_a_command_can_be_copied(page):
    page.fill(NO_YAML).send_keys(Keys.CONTROL, Keys.ENTER)
    assert page.picked == NO_YAML
    button = page.find(".copy")
    button.click()
    assert Wait(page.driver, 30).until(lambda _: button.text == "Copied")


def test_a_picked_error_does_not_stick_to_the_next_paste(page):
    page.search(TWO_ERRORS)
    first = page.picked
    page.find(".other-errors button").click()
    assert page.picked != first
    page.search(f"{TWO_ERRORS}done\n")
    assert page.picked == first


def test_back_shows_each_form_as_it_was(page):
    page.search(TWO_ERRORS)
    page.find(".controls summary").click()
    page.find("option[value=users]").click()
    page.find("#paste .primary").click()
    assert "source=users" in page.find("a.share").get_attribute("href")
    page.driver.go_back()
    assert page.value("source") == ""
    page.driver.go_back()
    assert page.find(".hero")
    assert page.value("text") == TWO_ERRORS


def test_a_huge_paste_is_refused_and_kept(page):
    page.driver.execute_script("document.forms.paste.dataset.mostMegabytes = 0.001")
    page.search(LOG * 20)
    assert "once encoded" in page.find("#text").get_property("validationMessage")
    assert page.value("text") == LOG * 20
