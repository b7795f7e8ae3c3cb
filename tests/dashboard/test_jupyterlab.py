"""The explorer in a cell of a real JupyterLab."""

import numpy as np

import kinesep as ks
from dashboard.screen import IS_SIZED, npy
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
        screen.data("frames")
        # A plot that joins the page later must report its size too.
        screen.page.wait_for_function(IS_SIZED, arg="frames_plot")

        for r_max in (8, 6, 5, 3, 2):
            screen.option("r_max").fill(str(r_max))
        expected = ks.separate(study, r_max=2)
        screen.assert_shows(expected)
        screen.page.mouse.click(*screen.on_tile(0, down=5.5 / 20, right=7.5 / 24))
        screen.assert_plots("pixel_measured", "y", study[:, 5, 7])
        screen.point_at_tile(1)
        screen.assert_plots("curves", "alpha", [0.25, 1])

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
