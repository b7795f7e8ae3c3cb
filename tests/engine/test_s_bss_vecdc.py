import numpy as np
import pytest
import xarray as xr

import kinesep as ks
import oracle

METHOD = "s-bss-vecdc"
STRONG_PRIORS = dict(
    zip(oracle.PRIORS, (0.05, 1e-3, 0.1, 1e-4, 20.0, 2.0, 3e3, 1.0), strict=True),
)


@pytest.mark.parametrize("priors", [{}, STRONG_PRIORS], ids=["default", "strong"])
@pytest.mark.parametrize("scaling", ["none", "correspondence"])
def test_agrees_with_the_plain_transcription(scaling, priors):
    sequence = ks.phantoms.renogram(rng=3, frames=42, size=40).sequence
    result = ks.separate(sequence, METHOD, r_max=4, max_iter=25, tol=0, scaling=scaling, **priors)

    fitted = result["mask"].values
    data = sequence.values[:, fitted].T.astype(float)
    rows, columns = np.ones(len(data)), np.ones(42)
    if scaling == "correspondence":
        totals = data.sum(axis=1)
        rows, columns = np.maximum(totals, 1e-3 * totals.mean()) ** -0.5, data.sum(axis=0) ** -0.5
        columns /= columns.max()
    scaled = data * rows[:, None] * columns
    plain = oracle.fit(scaled / scaled.max(), 4, 25, columns, **priors)
    images = plain["A"] / rows[:, None]
    peaks = images.max(axis=0)
    to_units = peaks * scaled.max()
    expected = {
        "curves": plain["X"] / columns[:, None] * to_units,
        "kernels": plain["U"] * to_units * plain["b"].max(),
        "kernels_std": plain["var_U"] ** 0.5 * to_units * plain["b"].max(),
        "input_function": plain["b"] / plain["b"].max(),
        "input_function_std": plain["var_b"] ** 0.5 / plain["b"].max(),
        "images": images / peaks,
        "images_std": plain["var_A"] ** 0.5 / rows[:, None] / peaks,
    }
    for name, values in expected.items():
        ours = result[name].values[:, fitted] if "images" in name else result[name].values
        np.testing.assert_allclose(ours.T, values, atol=1e-3 * values.max(), err_msg=name)


def test_meets_table_one_of_the_paper():
    phantoms = [ks.phantoms.three_discs(seed) for seed in range(10)]
    results = [ks.separate(phantom, METHOD, r_max=4) for phantom in phantoms]
    errors = [ks.score(*pair).mse for pair in zip(results, phantoms, strict=True)]
    assert (np.median(errors, axis=0) <= [0.0030, 0.0016, 0.0077]).all()
    assert sum(result.sizes["source"] == 3 for result in results) >= 8


def test_curves_are_the_input_convolved_with_the_kernels():
    result = ks.separate(ks.phantoms.three_discs(), METHOD, r_max=3, scaling="correspondence")
    for curve, kernel in zip(result.curves.values, result.kernels.values, strict=True):
        np.testing.assert_allclose(np.convolve(result.input_function, kernel)[:50], curve)


def test_removals_wait_fifty_iterations_keep_labels_and_stop_at_r_min():
    phantom = ks.phantoms.three_discs()
    snapshots = list(ks.iterate(phantom, METHOD, r_max=7, r_min=5))
    removals = np.flatnonzero(np.diff(snapshots[-1].n_sources))
    assert len(removals) == 2
    assert np.diff(removals) >= 50
    before, after = snapshots[removals[0]], snapshots[removals[0] + 1]
    kept = before.curves.sel(source=after.source)
    assert (xr.corr(kept, after.curves, "time") > 0.99).all()


@pytest.mark.parametrize("start", ["exponential", "pulse", "first-pass"])
def test_every_starting_input_finds_the_sources(start):
    phantom = ks.phantoms.three_discs(1)
    result = ks.separate(phantom, METHOD, r_max=4, initial_input=start)
    assert ks.score(result, phantom).mse.mean() < 0.01


@pytest.mark.parametrize(
    "option", [o for o in ks.METHODS[METHOD].options if o.log], ids=lambda o: o.name
)
def test_each_prior_slider_spans_from_no_effect_to_a_clear_one(option):
    def curves(**prior):
        fit = ks.separate(
            ks.phantoms.three_discs(), METHOD, r_max=3, r_min=3, tol=0, max_iter=80, **prior
        )
        return np.vstack([fit.curves / fit.curves.max("time"), fit.input_function])

    low, high = (np.abs(curves(**{option.name: end}) - curves()).max() for end in option.slider)
    assert low < 0.02 and high > max(2e-3, 5 * low)


@pytest.mark.parametrize("method", [METHOD, "smooth-dc"])
def test_separates_the_real_hepatobiliary_study(data_dir, method):
    sequence = ks.read(data_dir / "hepatobiliary" / "anterior.dcm")
    result = ks.separate(sequence, method)
    fit = 10 * xr.dot(result.images, result.curves, dim="source")
    assert ((10 * sequence - fit) ** 2 / fit).where(fit > 2).mean() < 1.3
    right_heart, left_heart, *background, liver = np.sort(result.curves.idxmax("time"))
    assert (right_heart, left_heart) == (15, 25)
    # Tracer that stays in the vein until 100 s may split the background in two.
    assert 1 <= len(background) <= 2 and max(background) < 120 and liver > 330
