"""Reloads, a lost server, the keyboard alone and small windows, in a real browser."""

import numpy as np

import kinesep as ks
from dashboard.screen import small_study
from dashboard.servers import serving

STUDY = small_study()
# Lets a test close the page's socket, as a network would.
NOTE_SOCKET = """window.WebSocket = class extends WebSocket {
    constructor(...given) { window.socket = super(...given) }
}"""


def test_a_reload_or_a_dropped_connection_brings_the_work_back(screen, visit, address):
    page, expected = screen.page, ks.separate(STUDY, r_max=2)
    page.add_init_script(NOTE_SOCKET)
    page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
    asked = []
    screen.option("r_max").fill("2")
    screen.assert_shows(expected)
    screen.click("Edit sources")
    screen.name("sources", 0, "heart")
    screen.eventually(lambda: "heart" in screen.titles())
    screen.click("Dark mode")
    page.get_by_role("heading", name="Kinesep").click()

    page.reload()
    screen.assert_shows(expected)
    assert "heart" in screen.titles() and page.locator(".kinesep.dark").count() == 1
    assert asked == ["beforeunload"]
    visit(address).assert_shows(ks.separate(STUDY))

    with page.expect_navigation():
        page.evaluate("socket.close()")
        screen.wait_for_text("kinesep", "not answering")
    screen.assert_shows(expected)
    screen.click("Undo")
    screen.eventually(lambda: screen.titles() == ["1", "2"])
    screen.click("Undo")
    screen.assert_shows(ks.separate(STUDY))


def test_a_lost_server_shows_a_banner_and_zoom_and_highlighting_go_on(visit, small_file):
    fit = ks.separate(STUDY)
    with serving("kinesep-dashboard", small_file, "--no-browser", "--port", "0") as url:
        screen = visit(url)
        screen.wait_for_end()
        screen.assert_shows(fit)
    screen.page.get_by_role("alert").get_by_text("not answering").wait_for()
    screen.point_at_tile(1)
    screen.page.mouse.move(*screen.on_tile(0, down=0.02, right=0.02))
    screen.page.mouse.wheel(0, -100)
    screen.assert_plots("images", "image", fit.images[:, :16, :19])

    port = url.rstrip("/").rpartition(":")[2]
    with serving("kinesep-dashboard", small_file, "--no-browser", "--port", port):
        screen.wait_for_text("banners", "no longer on the server")


def test_the_keyboard_alone(visit, address):
    screen = visit(address, permissions=["clipboard-read", "clipboard-write"])
    page, keys = screen.page, screen.page.keyboard
    # Playwright starts to watch for these without waiting, and a key can be quicker than that.
    choosers = []
    page.on("filechooser", lambda chooser: choosers.append(chooser))
    screen.wait_for_end()
    screen.tab_to("Upload")
    keys.press("Enter")
    screen.eventually(lambda: len(choosers) == 1)
    screen.tab_to("Most sources")
    keys.press("Home")
    keys.press("ArrowRight")
    screen.tab_to("Scaling")
    keys.type("stan")
    screen.assert_shows(ks.separate(STUDY, r_max=2, scaling="standardize"))

    screen.tab_to("Regions")
    keys.press("Enter")
    screen.wait_for_text("canvas-card", "Draw a region")
    screen.tab_to("Or type")
    keys.type("2-5, 3-9\n")
    screen.assert_plots("roi", "y", STUDY[:, 2:6, 3:10].mean(axis=(1, 2)))

    screen.tab_to("Export")
    keys.press("Space")
    screen.wait_for_text("tab", "Repeat this fit")
    screen.tab_to("Copy")
    keys.press("Enter")
    assert "scaling='standardize'" in page.evaluate("navigator.clipboard.readText()")


def test_a_small_window_reflows_and_scrolls_under_the_wheel(visit, address):
    screen = visit(address, viewport=(860, 600))
    screen.wait_for_end()
    for tab in ("Study", "Regions", "Compare", "Sweep", "Composite", "Sources"):
        screen.go_to(tab)
        screen.page.get_by_role("button", name=tab, exact=True, pressed=True).wait_for()
        screen.assert_nothing_overlaps()
    screen.wheel_to(screen.page.locator(".trace-card"), over=screen.on_tile(0))
    assert np.shape(screen.column("images", "image"))[1:] == STUDY.shape[1:]
