import os
import shutil

import numpy as np
import pytest

from dashboard.screen import Screen, small_study
from dashboard.servers import serving

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def browser():
    executable = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="session")
def small_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("studies") / "small.npy"
    np.save(path, small_study())
    return path


@pytest.fixture(scope="session")
def address(browser, small_file):
    with serving("kinesep-dashboard", small_file, "--no-browser", "--port", "0") as url:
        yield url


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test if one raises or asks another host for anything."""
    screens = []

    def visit(url, **context):
        screens.append(Screen(browser, url, **context))
        return screens[-1]

    yield visit
    for screen in screens:
        screen.page.context.close()
        assert screen.complaints == []


@pytest.fixture
def screen(visit, address):
    screen = visit(address)
    screen.wait_for_end()
    screen.page.get_by_text("Solver", exact=True).wait_for()  # the last part to load
    return screen
