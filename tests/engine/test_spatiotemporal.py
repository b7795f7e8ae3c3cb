import itertools

import numpy as np
import pytest
import xarray as xr
from scipy.stats import ortho_group

import kinesep as ks
from kinesep.analysis.tasks import haemodynamic_response
from kinesep.numerics import conditions
from kinesep.numerics.joint_diagonaliser import sweep

METHODS = ["st-sobi", "st-jade", "st-local"]


@pytest.fixture(scope="module")
def study():
    return ks.phantoms.fmri(shape=(24, 24), frames=120, sources=4, noise=0.3, head=False).sequence


def assert_same_sources(a, b, factor=1):
    np.testing.assert_allclose(a.images, b.images, atol=5e-3)
    np.testing.assert_allclose(a.curves * factor, b.curves, atol=5e-3 * float(b.curves.max()))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("weight", "split"), [(0, 1), (1, 0), (0.5, 0.5), (0.3, None)])
@pytest.mark.parametrize("rows", [24, 3], ids=["more voxels", "more volumes"])
def test_the_product_is_the_truncated_svd(study, method, weight, split, rows):
    study = study[:, -rows:]
    result = ks.separate(study, method, r_max=4, temporal_weight=weight, energy_split=split)
    centred = study.values.reshape(120, -1).astype(float)
    centred -= centred.mean(axis=0)
    u, s, vt = np.linalg.svd(centred - centred.mean(axis=1, keepdims=True), full_matrices=False)
    product = xr.dot(result.curves, result.images, dim="source").values.reshape(120, -1)
    np.testing.assert_allclose(product, u[:, :4] * s[:4] @ vt[:4], atol=0.02)
    rest = (ks.fitted(result) - result.baseline).values.reshape(120, -1) - product
    np.testing.assert_allclose(rest - centred.mean(axis=1, keepdims=True), 0, atol=1e-3)
    np.testing.assert_allclose(result.singular_values[:4], s[:4], rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "kind", "least"),
    [("st-sobi", "fields", 0.93), ("st-jade", "overlapping", 0.85), ("st-local", "fields", 0.93)],
)
def test_planted_sources_are_recovered_where_the_svd_fails(method, kind, least):
    phantom = ks.phantoms.fmri(kind, 7, sources=10)
    result = ks.separate(phantom, method, r_max=10)
    assert ks.score(result, phantom).curve_r.mean() > least
    singular = np.linalg.svd(result.curves.values.T @ result.images.values.reshape(10, -1), False)
    unrotated = result.assign(curves=(("source", "time"), singular.U[:, :10].T))
    assert ks.score(unrotated, phantom.curves).curve_r.mean() < least - 0.1


def test_volumes_are_separated_too():
    phantom = ks.phantoms.fmri(shape=(14, 18, 18), sources=5, noise=0.2)
    assert ks.score(ks.separate(phantom, "st-local", r_max=5), phantom).map_r.min() > 0.9


def test_cumulants_match_the_brute_force_tensor():
    z = np.random.default_rng(0).laplace(size=(500, 3)) @ [[1, 0.5, 0], [0, 2, 1], [0.3, 0, 1]]
    z -= z.mean(axis=0)
    c = z.T @ z / 500
    tensor = np.einsum("ti,tj,tk,tl->klij", z, z, z, z) / 500 - sum(
        np.einsum(f"{pairs}->klij", c, c) for pairs in ("ij,kl", "ik,jl", "il,jk")
    )
    pairs = itertools.combinations_with_replacement(range(3), 2)
    expected = [tensor[k, m] * (2**0.5 if k < m else 1) for k, m in pairs]
    np.testing.assert_allclose(conditions.cumulants(z), expected, atol=1e-9)


def test_spatial_lags_match_a_plain_loop_on_a_mask_with_holes():
    random = np.random.default_rng(0)
    inside, image = random.random((7, 9)) > 0.3, random.normal(size=(7, 9, 2))
    expected = []
    for dy, dx in ((2, 0), (0, 2)):
        products = [
            np.outer(image[y, x], image[y + dy, x + dx])
            for y, x in np.ndindex(7 - dy, 9 - dx)
            if inside[y, x] and inside[y + dy, x + dx]
        ]
        expected.append((np.mean(products, axis=0) + np.mean(products, axis=0).T) / 2)
    np.testing.assert_allclose(conditions.space_lagged(image[inside], inside, [2]), expected)


def test_time_lags_stay_within_a_run():
    signal = np.array([[1.0], [2], [3], [4]])
    assert conditions.time_lagged(signal, [slice(0, 2), slice(2, 4)], [1, 2]).ravel() == [14 / 4]


def test_jacobi_recovers_a_planted_rotation_and_never_raises_its_criterion():
    planted = ortho_group.rvs(7, random_state=0)
    diagonals = np.random.default_rng(0).normal(size=(7, 5))
    original = np.einsum("ik,km,jk->ijm", planted, diagonals, planted)
    matrices, rotation, criteria = original.copy(order="C"), np.eye(7), []
    for _ in range(10):
        sweep(matrices, rotation, 0.0)
        rotated = np.einsum("ia,ijm,jb->abm", rotation, original, rotation)
        criteria.append((rotated[~np.eye(7, dtype=bool)] ** 2).sum())
    assert (np.diff(criteria) < 1e-12).all()
    np.testing.assert_allclose(np.abs(planted.T @ rotation).max(axis=0), 1)


@pytest.mark.parametrize("method", METHODS)
def test_shuffling_the_side_that_has_no_weight_changes_nothing(study, method):
    def fit(values, weight):
        return ks.separate(values, method, r_max=4, temporal_weight=weight)

    random = np.random.default_rng(0)
    volumes = random.permutation(study.values)
    np.testing.assert_allclose(fit(volumes, 0).images, fit(study, 0).images, atol=5e-3)
    voxels = random.permutation(study.values.reshape(120, -1), axis=1).reshape(study.shape)
    np.testing.assert_allclose(fit(voxels, 1).curves, fit(study, 1).curves, atol=0.2)


@pytest.mark.parametrize("method", METHODS)
def test_scale_offsets_and_values_outside_the_mask_change_nothing(study, method):
    random = np.random.default_rng(0)
    mask = random.random((24, 24)) > 0.2
    offsets = random.uniform(0, 1e4, (24, 24)).astype("f4")
    reference = ks.separate(study, method, r_max=4, mask=mask)
    for changed, factor in (
        (study * 1e-9, 1e-9),
        (study + offsets, 1),
        (study.where(mask, -study), 1),
    ):
        assert_same_sources(reference, ks.separate(changed, method, r_max=4, mask=mask), factor)


def test_each_run_loses_its_own_trend(study):
    drift = np.tile(np.linspace(-1, 1, 60) ** 2, 2) * np.repeat([300, -200], 60)
    drifting = study + drift[:, None, None] * np.random.default_rng(0).random((24, 24))
    options = {"r_max": 4, "detrend": 2, "scaling": "standardize"}
    joined = ks.separate(ks.join_runs([drifting[:60], drifting[60:]]), "st-local", **options)
    assert_same_sources(ks.separate(study, "st-local", runs=2, **options), joined)


def test_the_svd_is_reused_until_the_data_change(study, monkeypatch):
    study = study + 3
    first = ks.separate(study, "st-local", r_max=4)
    monkeypatch.setattr("kinesep.prepare.signed.decompose", lambda *_: pytest.fail("no reuse"))
    assert not first.equals(ks.separate(study, "st-local", r_max=4, temporal_weight=0.9))
    assert ks.separate(study, "st-local", r_max=6).sizes["source"] == 6
    monkeypatch.undo()
    study.values[[0, 1]] = study.values[[1, 0]]
    swapped = ks.separate(study, "st-local", r_max=4)
    np.testing.assert_allclose(swapped.global_signal[:2], first.global_signal[1::-1], rtol=1e-4)


def test_spectra_and_task_correlation():
    phantom = ks.phantoms.fmri()
    result = ks.separate(phantom, "st-local", r_max=8)
    r = ks.task_correlation(result, phantom.task)
    assert r.max() > 0.9
    assert ks.spectra(result).sel(source=r.idxmax()).idxmax() == pytest.approx(1 / 50)


def test_the_real_task_is_found(data_dir):
    folder = data_dir / "fmri-task"
    bold, mask = ks.read(folder / "bold.nii.gz"), ks.read_mask(folder / "mask.nii.gz")
    task = 1.0 * (np.loadtxt(folder / "attributes_literal.txt", str)[:, 0] != "rest")
    response, best = haemodynamic_response(np.arange(13) * 2.5), []
    for run in np.arange(1452).reshape(12, 121):
        fit = ks.separate(
            bold[run], "st-local", r_max=10, mask=mask, detrend=3, scaling="standardize"
        )
        regressors = [np.roll(task[run], n) for n in range(3)] + [np.convolve(task[run], response)]
        best.append(max(abs(ks.task_correlation(fit, r[:121])).max() for r in regressors))
    assert xr.concat(best, "run").mean() >= 0.84
