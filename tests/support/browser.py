"""Headless Chromium for tests of pages.

A module that is marked `browser` gets the fixture by importing it, or from a conftest.py that does.
"""

import json
import os
import shutil
from contextlib import contextmanager

import pytest

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    # A page under test can then reach no host, and its attempts still show in the log.
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"),
)


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(
        self, path, *, fragment="", scheme="light", media="screen", width=1280, height=900, scripts=True
    ):
        self.driver.get("about:blank")
        self.requests(), self.complaints()
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._command("Emulation.setEmulatedMedia", media=media, features=features)
        self._command("Emulation.setScriptExecutionDisabled", value=not scripts)
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._command("Emulation.setDeviceMetricsOverride", **metrics)
        self.driver.get(path.as_uri() + fragment)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def click(self, selector):
        element = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def requests(self):
        """The addresses that were asked for since `open`, or since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
        return [event["params"]["request"]["url"] for event in sent]

    def complaints(self):
        """What the console got since `open`, or since the last call: errors, and what the policy refused."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def _command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)


@contextmanager
def running_browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    # With both paths given, selenium looks for nothing and downloads nothing.
    options.binary_location = shutil.which("chromium")
    service = webdriver.ChromeService(executable_path=shutil.which("chromedriver"))
    for flag in (*_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options=options, service=service) as driver:
        yield Browser(driver)


@pytest.fixture(scope="module")
def browser():
    with running_browser() as running:
        yield running
