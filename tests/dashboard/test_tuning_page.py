"""Drawing, editing and several visitors at once, in a real browser."""

import numpy as np

import kinesep as ks
from dashboard.screen import npy, small_study
from dashboard.whole_work import tune_a_kidney

STUDY = small_study()
SHAPE = STUDY.shape[1:]


def test_a_whole_piece_of_work(screen, tmp_path):
    tune_a_kidney(screen, tmp_path)


def test_outlines_give_the_engines_masks_and_curves(screen):
    fit = ks.separate(STUDY)
    # No pixel's centre lies near an edge, so a mouse's rounding cannot change the masks.
    ell = [(2, 3), (2, 15), (8, 15), (8, 9), (14, 9), (14, 3)]
    square = [(15, 16), (15, 22), (19, 22), (19, 16)]
    polygon, lasso = (ks.polygon_mask(SHAPE, *np.transpose(c)[::-1]) for c in (ell, square))
    screen.go_to("Regions")
    screen.click("Polygon")
    screen.page.get_by_text("Click each corner").wait_for()
    for place in screen.on_canvas([*ell, ell[0]], SHAPE):
        screen.page.mouse.click(*place)
    screen.assert_plots("region_masks", "image", [2 * polygon])
    screen.assert_plots("roi", "y", ks.roi_curve(STUDY, polygon))
    screen.assert_plots("roi_sources", "y", ks.source_curves(fit, polygon))

    screen.click("Lasso")
    screen.page.get_by_text("Drag around").wait_for()
    screen.drag(screen.on_canvas(square, SHAPE))
    screen.assert_plots("region_masks", "image", [polygon + 2 * lasso])
    screen.choose("Subtract from the ROI curve", "Region 1")
    screen.assert_plots("roi", "y", ks.roi_curve(STUDY, lasso, polygon))

    screen.name("regions", 1, "<b>late")
    screen.wait_for_text("curves-card", "<b>late")
    screen.press("regions", 1, "Hint")
    screen.go_to("Sources")
    screen.assert_shows(ks.separate(STUDY, "smooth-dc", hints={"<b>late": lasso}))
    assert "<b>late" in screen.titles()

    screen.go_to("Regions")
    rows, delete = screen.page.locator(".regions .row"), screen.row("regions").get_by_text("Delete")
    delete.dblclick(delay=150)
    screen.wait_for_text("status", "Converged")
    assert rows.count() == 1
    delete.click()
    screen.wait_for_text("list-card", "None drawn yet")
    assert rows.count() == 0
    screen.page.keyboard.press("Control+z")
    screen.row("regions").wait_for()
    screen.upload({"other.npy": npy(STUDY[::2])})
    screen.see_sources("15 frames")
    screen.go_to("Regions")
    screen.wait_for_text("list-card", "None drawn yet")
    assert rows.count() == 0


def test_sources_are_merged_refitted_and_brought_back(screen):
    fit = ks.separate(STUDY)
    merged = ks.merge_sources(fit, fit.source.values[:2].tolist())
    screen.click("Edit sources")
    for index in (0, 1):
        screen.row("sources", index).get_by_role("checkbox").check()
    screen.click("Merge")
    screen.assert_shows(merged)
    screen.wait_for_text("status", "Edited")
    screen.click("Refit")
    screen.assert_shows(ks.separate(STUDY, initial=merged))
    for earlier in (merged, fit):
        screen.click("Undo")
        screen.assert_shows(earlier)

    screen.go_to("Composite")
    for index in range(1, fit.sizes["source"]):
        screen.row("legend", index).get_by_role("checkbox").uncheck()

    def shows_the_first_alone():
        red = screen.column("composite", "image").astype(np.uint32) & 0xFF
        assert red.size
        np.testing.assert_allclose(red, 0x56 * fit.images[:1], atol=1.01)

    screen.eventually(shows_the_first_alone)


def test_five_sessions_each_get_their_own_fit(visit, address):
    screens = {r_max: visit(address) for r_max in (1, 2, 3, 4, 5)}
    for screen in screens.values():
        screen.wait_for_end()
    for r_max, screen in screens.items():
        screen.option("r_max").fill(str(r_max))
    for r_max, screen in screens.items():
        expected = ks.separate(STUDY, r_max=r_max)
        screen.assert_shows(expected)
        screen.assert_plots("convergence", "y", expected.change)
