"""Opening and preparing users' files in a real browser."""

import numpy as np
from scipy.io import savemat

import kinesep as ks
from dashboard.screen import npy, small_study

STUDY = small_study()


def test_bad_files_leave_the_study_and_a_volume_opens_with_its_sidecar(screen, tmp_path):
    screen.open_path(tmp_path / "missing.dcm")
    screen.wait_for_text("problem", "missing.dcm")
    screen.upload({"<img src=x>.dcm": b"not an image"})
    screen.wait_for_text("problem", "<img src=x>.dcm")
    screen.upload({"nothing.dcm": b""})
    screen.wait_for_text("problem", "empty")
    screen.upload({"zeros.npy": npy(0 * STUDY)})
    screen.wait_for_text("problem", "zero")
    screen.assert_shows(ks.separate(STUDY))

    np.save(tmp_path / "volume.npy", small_study((5, 10, 12)))
    path = tmp_path / "<i>volume.nii"
    ks.save(ks.read(tmp_path / "volume.npy", timing="10x2, 20x15"), path)
    screen.upload({file.name: file.read_bytes() for file in tmp_path.glob("<i>*")})
    screen.assert_plots("timeline", "y", np.outer([2] * 10 + [15] * 20, [0, 1, 1, 0]).ravel())
    screen.see_sources("5 × 10 × 12")
    assert screen.page.get_by_role("combobox").first.input_value() == "<i>volume.nii and 1 more"
    screen.page.locator(".slice input").press("End")
    screen.assert_plots("images", "image", ks.separate(ks.read(path)).images[:, 4])


def test_questions_timing_cine_and_preparation(screen, tmp_path):
    path = tmp_path / "two.mat"
    savemat(path, {"other": STUDY[::2], "flat": STUDY.reshape(len(STUDY), -1, order="F")})
    screen.open_path(path)
    screen.click("flat")
    screen.click("0")
    screen.click("20x24")
    screen.enter(screen.page.get_by_label("Timing"), "10x2, 20x15")
    study = ks.read(path, variable="flat", time_axis=0, frame_shape="20x24", timing="10x2, 20x15")
    edges = study.time.values[:, None] + np.outer(study.frame_duration, [-0.5, -0.5, 0.5, 0.5])
    screen.assert_plots("timeline", "x", edges.ravel())
    screen.assert_plots("total", "y", STUDY.sum(axis=(1, 2)))
    first = screen.column("cine", "image")
    screen.eventually(lambda: not np.array_equal(screen.column("cine", "image"), first))
    screen.click("Stop cine")
    screen.page.get_by_role("button", name="Play cine").wait_for()
    screen.page.locator(".cine-cursor input").press("End")
    screen.assert_plots("cine", "image", STUDY[-1:])

    screen.see_sources("over 320 s")
    screen.unfold("Preparation")
    mask = STUDY.mean(axis=0) > 5
    screen.option("time_range").last.fill("24")
    screen.option("box").first.fill("3")
    screen.option("auto_mask").click()
    screen.enter(screen.option("half_life"), 600)
    screen.upload({"mask.npy": npy(mask)}, into="pick-mask")
    span, box = [None, float(study.time[24])], [[3, 20], [0, 24]]
    fit = ks.separate(study, time_range=span, box=box, auto_mask=True, half_life=600, mask=mask)
    screen.assert_shows(fit)
    screen.page.mouse.click(*screen.on_tile(0, down=5.5 / 20, right=7.5 / 24))
    screen.assert_plots("pixel_fitted", "y", ks.fitted(fit)[:, 5, 7])
    screen.click("Reset preparation")
    screen.assert_shows(ks.separate(study))
    screen.wait_for_text("option-time_range", "1 to 312.5 s")


def test_real_studies_separate_with_no_code(data_dir, screen):
    path = data_dir / "pet-slice" / "sampledata.mat"
    screen.open_path(path)
    screen.click("93x95")
    screen.click("min")
    screen.see_sources("93 × 95, 34 frames over 5400 s")
    expected = ks.separate(ks.read(path, frame_shape="93x95", time_units="min"))
    screen.assert_shows(expected)
    screen.assert_plots("curves", "x", [expected.time] * expected.sizes["source"])

    path = data_dir / "dce-breast" / "invivo.mat"
    screen.open_path(path)
    screen.click("DCEdata")
    screen.see_sources("192 × 192")
    screen.assert_plots("curves", "y", ks.separate(ks.read(path, variable="DCEdata")).curves)
    screen.wait_for_text("status", "removed as a baseline")
