import holoviews as hv
import nbformat
import numpy as np
import pytest
import xarray as xr
from nbclient import NotebookClient

import kinesep as ks
from kinesep_dashboard import style, views


def plotted(view, kind):
    return view.traverse(specs=[lambda element: type(element) is kind])


def pictures(view):
    """The arrays that Bokeh gets, in the order of the panels; their first row is the lowest y."""
    figures = [child[0] for child in hv.render(view).children]
    columns = [layer.data_source.data for figure in figures for layer in figure.renderers]
    return [data["image"][0] for data in columns if "image" in data]


@pytest.fixture(scope="module")
def discs():
    phantom = ks.phantoms.three_discs()
    return phantom, ks.separate(phantom.sequence, "s-bss-vecdc", r_max=3)


@pytest.fixture(scope="module")
def found():
    return ks.dynamic_connectivity(ks.phantoms.connectivity_sessions(sessions=2).curves, count=3)


def test_each_source_shows_its_image_upright_and_its_curve(discs):
    _, result = discs
    view = views.sources(result)
    rows, columns = (slice(at.min(), at.max() + 1) for at in np.nonzero(result["mask"].values))
    images = result.images.where(result["mask"]).values[:, rows, columns]
    np.testing.assert_array_equal(pictures(view), images[:, ::-1])
    curves = plotted(view, hv.Curve)
    np.testing.assert_allclose([curve["signal"] for curve in curves], result.curves)
    np.testing.assert_allclose(curves[0]["time"], result.time)
    colours = [curve.opts.get().kwargs["color"] for curve in curves]
    assert colours == [style.colour(label) for label in result.source.values]


def test_truth_is_drawn_over_its_match_at_the_same_peak(discs):
    phantom, result = discs
    panels = list(views.sources(result, phantom))[1::2]
    for name, label in ks.score(result, phantom)["match"].to_series().items():
        panel = panels[result.source.values.tolist().index(label)]
        estimate, truth = (curve["signal"] for curve in panel)
        true = phantom.curves.sel(source=name)
        np.testing.assert_allclose(truth, true / true.max() * estimate.max(), rtol=1e-6)
        assert name in panel.opts.get().kwargs["title"]


def test_signed_sources_are_thresholded_and_their_truth_takes_their_sign():
    phantom = ks.phantoms.fmri(shape=(24, 24), sources=2, head=False)
    result = ks.separate(phantom.sequence, "st-local", r_max=2, time_range=(0, 300))
    result = result.assign(z_maps=-result.z_maps, curves=-result.curves)
    view = views.sources(result, phantom, threshold=3)
    mean, z = plotted(view, hv.Image)[:2]
    np.testing.assert_allclose(mean.data, result.baseline)
    np.testing.assert_array_equal(z.data, result.z_maps.where(abs(result.z_maps) >= 3)[0])
    peak = float(abs(result.z_maps[0]).max())
    assert z.opts.get().kwargs["clim"] == (-peak, peak)
    estimate, truth = plotted(view, hv.Curve)[:2]
    assert np.corrcoef(estimate["signal"], truth["signal"])[0, 1] > 0.9


def test_no_states_say_so():
    found = ks.dynamic_connectivity(np.random.default_rng(0).normal(size=(200, 5)))
    assert "No states" in plotted(views.connectivity_states(found), hv.Div)[0].data


def test_a_volume_shows_its_fitted_slices_side_by_side():
    images = np.random.default_rng(0).random((1, 6, 3, 3), np.float32)
    mask = np.zeros((6, 3, 3), bool)
    mask[1:5] = True
    result = xr.Dataset(
        {
            "images": (("source", "z", "y", "x"), images),
            "curves": (("source", "time"), [[0.0, 1.0]]),
            "mask": (("z", "y", "x"), mask),
        },
        {"source": [1], "time": [0, 1]},
    )
    view = views.sources(result)
    sheet = pictures(view)[0][::-1]
    tiles = [sheet[:3, :3], sheet[:3, 4:], sheet[4:, :3], sheet[4:, 4:]]
    np.testing.assert_array_equal(tiles, images[0, 1:5])
    assert list(plotted(view, hv.Labels)[0]["slice"]) == ["2", "3", "4", "5"]


def test_a_list_of_regions_is_one_row(discs):
    result = ks.separate(discs[0].sequence.isel(y=18, x=slice(10, 40)), "bss+", r_max=1)
    np.testing.assert_array_equal(pictures(views.sources(result))[0], result.images)


def test_patterns_are_shown_with_weights_that_break_between_sessions(found):
    view = views.connectivity_patterns(found)
    np.testing.assert_allclose(pictures(view), np.where(np.eye(10), np.nan, found.patterns))
    for curve, weights in zip(plotted(view, hv.Curve), found.weights, strict=True):
        broken = np.insert(weights.values, int((found.run == 1).sum()), np.nan)
        np.testing.assert_allclose(curve["weight"], broken)


def test_states_are_shown_with_their_statistics(found):
    view = views.connectivity_states(found)
    *states, transitions = pictures(view)
    np.testing.assert_allclose(states, np.where(np.eye(10), np.nan, found.states))
    np.testing.assert_array_equal(transitions, np.where(np.eye(3), np.nan, found.transitions))
    for column, row, text in plotted(view, hv.Labels)[0].dframe().values:
        assert int(text) == found.transitions[row, column]
    occupancy, dwell_time = (bars.dimension_values(1) for bars in plotted(view, hv.Bars))
    np.testing.assert_allclose([occupancy, dwell_time], [found.occupancy, found.dwell_time])


def test_the_bars_of_the_visits_spell_out_the_active_state(found):
    visits = plotted(views.connectivity_states(found), hv.Rectangles)[0]
    windows = np.rint((visits["until"] - visits["time"]) / 2).astype(int)
    np.testing.assert_array_equal(np.repeat(visits["state"], windows), found.active_state)
    np.testing.assert_array_equal(np.repeat(np.rint(visits["session"]), windows), found.run)
    assert (visits["time"] == 0).sum() == 2


def test_the_wrong_dataset_is_refused(discs, found):
    with pytest.raises(ks.InputError, match="images and curves"):
        views.sources(found)
    with pytest.raises(ks.InputError, match="no states"):
        views.connectivity_states(discs[1])
    with pytest.raises(ks.InputError, match="threshold"):
        views.sources(discs[1], threshold=-1)


def test_a_saved_view_is_drawn_without_the_internet(found, browser, tmp_path):
    path = tmp_path / "states.html"
    views.save(views.connectivity_states(found), path)
    complaints = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda sent: sent.url.startswith("http") and complaints.append(sent.url))
        page.on("pageerror", complaints.append)
        page.goto(path.as_uri())
        page.wait_for_function("Bokeh.documents[0]?.is_idle")
        assert page.locator(".bk-Figure").count() == 7
    assert complaints == []


def test_a_view_in_a_notebook_draws_offline(visit):
    cells = (
        "import kinesep as ks\nfrom kinesep_dashboard import views",
        "views.sources(ks.phantoms.three_discs())",
    )
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(notebook, timeout=120).execute()
    page = notebook.cells[1].outputs[-1]["data"]["text/html"]
    screen = visit("about:blank")
    screen.page.set_content(page)
    screen.page.frames[1].wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    screen.page.wait_for_function("document.querySelector('iframe').offsetHeight > 350")
    assert "washout" in page


def test_a_sweep_is_a_map_of_what_each_cell_leaves_unexplained(discs):
    phantom, result = discs
    swept = ks.sweep(phantom, {"r_max": [1, 2, 3], "max_iter": [2, 4]})
    view = views.sweep(swept)
    (tiles,), (labels,) = plotted(view, hv.Rectangles), plotted(view, hv.Labels)
    np.testing.assert_allclose(tiles["unexplained"], swept.unexplained.values.ravel())
    assert labels["caption"][0] == f"{100 * swept.unexplained.values[0, 0]:.2f}%\n1 source *"
    assert (labels["x"][1], labels["y"][1]) == (0, 1)
    with pytest.raises(ks.InputError, match="one or two options"):
        views.sweep(result)
