"""The explorer in a cell of a real JupyterLab."""

import numpy as np

import kinesep as ks
from dashboard.screen import npy
from dashboard.servers import jupyterlab
from dashboard.whole_work import tune_a_kidney


def test_explorer_streams_hands_back_its_fit_and_does_a_whole_piece_of_work(
    visit, small_file, tmp_path
):
    cells = (
        "from kinesep_dashboard import Explorer\n"
        f"explorer = Explorer({str(small_file)!r})\nexplorer",
        "import kinesep\nkinesep.save(explorer.result, 'fit.nc')\nprint('fit', 'saved')",
    )
    study = ks.read(small_file)
    with jupyterlab(tmp_path, *cells) as url:
        screen = visit(url, viewport=(1440, 1200))
        screen.page.get_by_text("| Idle").wait_for()
        screen.run_cell(0)
        screen.wait_for_end()
        screen.assert_shows(ks.separate(study))

        for r_max in (8, 6, 5, 3, 2):
            screen.option("r_max").fill(str(r_max))
        expected = ks.separate(study, r_max=2)
        screen.assert_shows(expected)
        screen.page.mouse.click(*screen.on_tile(0, down=5.5 / 20, right=7.5 / 24))
        screen.assert_plots("pixel_measured", "y", study[:, 5, 7])
        screen.point_at_tile(1)

        screen.unfold("Solver")
        screen.option("max_iter").wait_for()  # widgets that appear late must be offline too

        screen.run_cell(1)
        screen.page.get_by_text("fit saved").wait_for()
        np.testing.assert_allclose(ks.load(tmp_path / "fit.nc").curves, expected.curves, rtol=1e-5)

        screen.upload({"again.npy": npy(study[:, ::-1])})
        screen.see_sources("no timing")
        screen.assert_shows(ks.separate(study[:, ::-1], r_max=2))
        assert ks.load(screen.download().path()).sizes["source"] == 2

        tune_a_kidney(screen, tmp_path)
        screen.page.context.close()


def test_a_cell_can_be_run_again_after_a_reload_and_fits_beside_the_file_browser(
    visit, small_file, tmp_path
):
    cell = f"from kinesep_dashboard import Explorer\nExplorer({str(small_file)!r})"
    with jupyterlab(tmp_path, cell) as url:
        screen = visit(url.replace("/doc/", "/lab/"))
        for action in ("first", "again", "reload"):
            if action == "reload":
                screen.page.on("dialog", lambda dialog: dialog.accept())
                screen.page.reload()
            screen.page.get_by_text("| Idle").wait_for()
            screen.run_cell(0)
            screen.wait_for_text("option-r_max", r"\(auto\)")
            screen.wait_for_end()
            screen.option("r_max").fill("2")
            screen.assert_shows(ks.separate(ks.read(small_file), r_max=2))
        screen.assert_nothing_overlaps()
        screen.page.context.close()
