"""The document: edits that follow their organs, undo, pins, regions and workspaces."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

import kinesep as ks
from dashboard.desk import Desk, assert_same
from dashboard.screen import npy, small_study
from kinesep_dashboard.screen.layout import TABS
from kinesep_dashboard.session import opening
from kinesep_dashboard.work import files, history, regions, steering

STUDY = small_study()
RENOGRAM = ks.phantoms.renogram(size=96)
TRIANGLE = [[2.0, 20, 2], [2.0, 2, 18]]


@pytest.fixture
def desk():
    desk = Desk(STUDY, r_max=3)
    desk.fit()
    return desk


def tick(desk, *rows):
    for row in rows:
        desk.give("Tick", True, "sources", row)


def organs(result):
    """Each source's name, by the true organ that it matches."""
    names = dict(zip(result.source.values, ks.source_names(result), strict=True))
    scores = ks.score(result, RENOGRAM)
    pairs = zip(scores.source.values.tolist(), scores.match.values.tolist(), strict=True)
    return {organ: names.get(label) for organ, label in pairs}


def named_renogram():
    desk = Desk(RENOGRAM)
    labels = desk.fit().source.values.tolist()
    scores = ks.score(desk.fit(), RENOGRAM)
    for organ, label in zip(scores.source.values, scores.match.values, strict=True):
        desk.name(labels.index(label), str(organ))
    return desk


def test_names_follow_their_organs_through_a_removal_and_a_refit():
    desk = named_renogram()
    tick(desk, ks.source_names(desk.fit()).index("bladder"))
    desk.click("Remove")
    removed = desk.fit()
    desk.click("Refit")
    # In Python too.
    for result in (desk.fit(), ks.separate(RENOGRAM, initial=removed)):
        found = organs(result)
        assert found["bladder"] in ("bladder", *(f"source {n}" for n in range(1, 6)))
        assert (found["blood pool"], found["parenchyma"]) == ("blood pool", "parenchyma")


def test_a_name_without_a_match_is_noted_and_comes_back_with_its_organ():
    desk = named_renogram()
    desk.give("Most sources", 2)
    assert "No source is like the one named" in " ".join(desk.fit().notes)
    desk.click("Auto", "sidebar")
    assert all(organ == name for organ, name in organs(desk.fit()).items())


def test_names_and_mergers_outlast_a_prior_and_a_renamed_hint_and_keep_their_views():
    desk = named_renogram()
    names = ks.source_names(desk.fit())
    tick(desk, names.index("parenchyma"), names.index("pelvis"))
    desk.click("Merge")
    expected = sorted(ks.source_names(desk.fit()))
    assert len(desk.drawn("kernels")) == len(desk.drawn("bands")) == 4
    desk.give("Image sparsity", -2)
    assert sorted(ks.source_names(desk.fit())) == expected
    desk.session.do(regions.add, [42, 54, 54, 42], [78, 78, 88, 88])
    desk.session.do(regions.hint, "Region 1")
    desk.session.do(regions.rename, "Region 1", "low")
    assert sorted(ks.source_names(desk.fit())) == expected
    desk.click("Restart")
    assert sorted(ks.source_names(desk.fit())) == sorted(names)


def test_merged_signed_sources_keep_their_views():
    desk = Desk(ks.phantoms.fmri(shape=(16, 16), frames=80, sources=4), r_max=4)
    desk.fit()
    tick(desk, 0, 1)
    desk.click("Merge")
    assert len(desk.drawn("z_maps")) == len(desk.drawn("spectra")) == 3


def test_naming_during_a_fit_or_after_a_refit_makes_one_entry():
    desk = Desk(STUDY, r_max=3)
    desk.session.do(steering.set_option, "phi0", 0.01)
    desk.session.playback.seek(2)
    desk.wait_for("Paused · iteration 2", "status")
    desk.name(0, "heart")
    assert desk.plot("images").look["titles"][0] == "heart"
    desk.click("Resume")
    assert_same(desk.fit(), ks.separate(STUDY, r_max=3, phi0=0.01))
    assert ks.source_names(desk.fit())[0] == "heart"
    desk.click("Refit")
    desk.fit()
    count = len(desk.work.fits)
    for row in (1, 2):
        desk.name(row, f"organ {row}")
    assert len(desk.work.fits) == count
    assert ks.source_names(desk.work.fits[-1].result) == ["heart", "organ 1", "organ 2"]


def test_each_edit_is_the_engines_and_is_undone_and_redone_in_turn(desk):
    steps = [desk.fit()]
    a, b, c = steps[0].source.values.tolist()
    for act, expected in (
        (lambda: desk.name(0, "blood"), lambda r: ks.name_sources(r, {a: "blood"})),
        (lambda: tick(desk, 1, 2) or desk.click("Merge"), lambda r: ks.merge_sources(r, [b, c])),
        (lambda: desk.click("Refit"), lambda r: ks.separate(STUDY, r_max=3, initial=r)),
        (lambda: tick(desk, 1) or desk.click("Remove"), lambda r: ks.remove_sources(r, [b])),
        (
            lambda: desk.upload("pick-study", {"a.npy": npy(STUDY[::2])}),
            lambda r: ks.separate(STUDY[::2], r_max=3),
        ),
    ):
        act()
        steps.append(desk.fit())
        assert_same(steps[-1], expected(steps[-2]))
    assert ks.source_names(steps[-2]) == ["blood"]
    for label, results in (("Undo", steps[-2::-1]), ("Redo", steps[1:])):
        for result in results:
            desk.click(label)
            assert desk.explorer.result is result


def test_a_drag_is_one_step_and_continues_from_where_it_began(desk):
    first = desk.fit()
    desk.give("Continue from", True)
    for phi0 in (0.001, 0.01, 0.1):
        desk.session.do(steering.set_option, "phi0", phi0)
    assert_same(desk.fit(), ks.separate(STUDY, r_max=3, phi0=0.1, initial=first))
    steps = desk.session.steps
    for _ in range(3):
        steps = steps.then(desk.work, "phi0")
    assert len(steps.past) == len(desk.session.steps.past) + 1
    desk.session.do(steering.set_option, "time_range", [0, 20])
    assert_same(desk.fit(), ks.separate(STUDY, r_max=3, phi0=0.1, time_range=[0, 20]))


def test_the_history_is_bounded_in_count_and_memory_and_keeps_pinned_fits(desk):
    fits = [ks.separate(STUDY, tol=0, max_iter=n + 1) for n in range(history.MOST_FITS + 3)]
    for budget, loose in ((2**30, history.MOST_FITS), (int(2.5 * fits[-1].nbytes), 2)):
        work = history.pin(history.keep(replace(desk.work, result=fits[0], fits=())), 1, True)
        for fit in [*fits, fits[-1].copy()]:
            work = history.keep(replace(work, result=fit), budget)
        assert [fit.result.n_iter for fit in work.fits] == [1, *(f.n_iter for f in fits[-loose:])]


def test_compare_lists_edits_keeps_labels_and_restores_settings(desk):
    first = desk.fit()
    desk.click("Compare", "tabs")
    tick(desk, 0, 1)
    desk.click("Merge")
    desk.wait_for("merged 1, 2", "differences")
    desk.until(lambda: len(desk.plot("compared").look["titles"]) == 6)
    look = desk.plot("compared").look
    shown = [
        (label, title) for label, title in zip(look["labels"][3:], look["titles"][3:], strict=True)
    ]
    assert [pair for pair in shown if "no match" not in pair[1]] == [(1, "Fit 2: 1"), (3, "3")]
    desk.give("Method", ks.METHODS["bss+"].title)
    desk.fit()
    desk.click("Restore", "fits", -1)
    assert desk.explorer.result is first
    assert (desk.work.recipe.method, desk.work.recipe.options) == (ks.DEFAULT_METHOD, {"r_max": 3})


def test_a_region_crops_and_hints_until_it_is_deleted(desk):
    mask = ks.polygon_mask(STUDY.shape[1:], *TRIANGLE)
    desk.give("Method", ks.METHODS["bss+"].title)
    desk.click("Regions", "tabs")
    for outline in (TRIANGLE, np.subtract(TRIANGLE, 50)):
        desk.act(desk.plot("canvas"), "outline", outline)
    desk.click("Hint", "regions")
    desk.name(0, "heart", "regions")
    desk.click("Crop", "regions")
    assert list(desk.work.regions) == ["heart"]
    assert_same(desk.fit(), ks.separate(STUDY, r_max=3, mask=mask, hints={"heart": mask}))
    desk.click("Delete", "regions")
    assert (desk.work.recipe.options, desk.work.regions, desk.work.choices) == (
        {"r_max": 3},
        {},
        {},
    )


def outline(work):
    """What two pieces of work must share to be the same."""

    def fit(result):
        return result is not None and (
            ks.source_names(result),
            result.curves.values.round(4).tolist(),
        )

    pins = [
        (f.number, f.name, fit(f.result), sorted(f.recipe.options)) for f in work.fits if f.pinned
    ]
    masks = {name: mask.tolist() for name, mask in work.regions.items()}
    sweep = work.sweep and (work.sweep.grid, sorted(work.sweep.cells or {}))
    settings = work.recipe.method, sorted(work.recipe.options)
    return (
        work.study.title,
        settings,
        fit(work.result),
        pins,
        masks,
        sweep,
        json.dumps(work.choices, sort_keys=True),
    )


def test_a_workspace_reopens_with_every_tabs_choices_and_its_mergers_go_on(desk, tmp_path):
    desk.click("Compare", "tabs")
    desk.click("Pin", "fits")
    desk.name(0, "a/b <i>", "fits")
    desk.click("Regions", "tabs")
    for box in ("2-18, 0-20", "0-3 0-3"):
        desk.give("Or type", box)
    desk.give("Subtract", "Region 1")
    desk.click("Crop", "regions", 0)
    desk.fit()
    desk.name(0, "ledvina č. 1")
    tick(desk, 1, 2)
    desk.click("Merge")
    desk.click("Composite", "tabs")
    desk.give("Tick", False, "legend", 0)
    desk.click("Sweep", "tabs")
    desk.give("Upwards", "Nothing")
    desk.click("Run sweep")
    desk.wait_for("Done: 5 of 5")
    desk.give("Continue from", True)
    path = desk.download("Save workspace", tmp_path)
    assert desk.session.steps.saved

    uploaded = Desk(STUDY[::2])
    uploaded.upload("pick-study", {path.name: path.read_bytes()})
    for again in (Desk(path), uploaded):
        assert outline(again.work) == outline(desk.work)
        again.click("Sweep", "tabs")
        assert "Done: 5 of 5 cells " in again.text("sweep-status")
        again.give("Continue from", False)
        again.give("Image sparsity", -2)
        assert ks.source_names(again.fit()) == ks.source_names(desk.fit())


def test_a_workspace_is_saved_while_there_is_no_fit(tmp_path):
    blood = ks.as_sequence(STUDY).mean(["y", "x"])
    desk = Desk(
        STUDY, r_max=3, hints={"a": STUDY[0] > 100}, input_function=blood, box=[slice(0, 18)] * 2
    )
    desk.fit()
    desk.name(1, "liver")
    expected = desk.fit()
    desk.session.do(steering.set_option, "r_min", 9)
    desk.wait_for("No fit", "status")
    again = Desk(desk.download("Save workspace", tmp_path))
    again.session.do(steering.set_option, "r_min", None)
    assert_same(again.fit(), expected)
    assert ks.source_names(again.fit()) == ks.source_names(expected)


def test_a_scripts_workspace_opens_and_a_damaged_one_is_named(desk, tmp_path):
    path, fit = tmp_path / f"work{ks.WORKSPACE_SUFFIX}", ks.separate(STUDY, "bss+", r_max=2)
    ks.save_workspace(ks.Workspace(ks.as_sequence(STUDY), fit), path)
    again = Desk(path)
    again.click("Restart")
    assert_same(again.fit(), fit)
    desk.upload("pick-study", {path.name: path.read_bytes()[:500]})
    assert path.name in desk.text("problem") and desk.explorer.result is not None


def random_input(element, dice):
    look = element.look
    return {
        "button": lambda: look["label"],
        "checkbox": lambda: not look["value"],
        "select": lambda: dice.choice(look["options"]),
        "slider": lambda: dice.choice([look["min"], look["max"], look["value"] + look["step"]]),
        "span": lambda: sorted(dice.sample(range(look["max"] + 1), 2)),
        "entry": lambda: dice.choice(["2", "3", "", "<b>", "2-15, 3-20", "0-9 0-9"]),
    }[element.kind]()


@pytest.mark.parametrize("seed", range(6))
def test_random_actions_keep_the_documents_invariants(seed, caplog, tmp_path):
    dice, desk = random.Random(seed), Desk(STUDY, max_iter=30)
    spared = (
        "Study",
        "Method",
        "Path",
        "Download",
        "Save",
        "Score",
        "Run sweep",
        "Reset to",
        *TABS,
    )
    seen, pins = [], {}
    for _ in range(70):
        desk.session.see(
            drawer=True, tab=dice.choice(["Regions", "Compare", "Composite", "Sources"])
        )
        controls = [
            element
            for element in desk.elements(dice.choice([None, "body", "body", "drawer"]))
            if "input" in element.acts
            and element.look.get("enabled", True)
            and not element.look["label"].startswith(spared)
        ]
        element, before = dice.choice(controls), desk.session.steps
        desk.act(element, "input", random_input(element, dice))
        steps = desk.session.steps
        if steps.past and steps.past[-1] is before.now:  # a step: it can be taken back, and again
            assert steps.undone().now is before.now and steps.undone().redone().now is steps.now
        if dice.random() < 0.7:
            desk.session.playback.to_end()
            desk.until(
                lambda: (
                    desk.session.take_in()
                    or desk.work.result is not None
                    or bool(desk.session.playback.error)
                )
            )
        work = desk.work
        seen.append((work, outline(work)))
        assert len({fit.number for fit in work.fits}) == len(work.fits)
        assert {work.choices.get(role) for role in ("region", "background")} <= {
            None,
            *work.regions,
        }
        assert set(work.recipe.options.get("hints", ())) <= set(work.regions)
        if work.result is not None:  # never one for other settings
            for name, value in work.recipe.options.items():
                assert name not in ("phi0", "psi0", "binning") or work.result.options[name] == value
        if element.look["label"] in ("Undo", "Redo"):
            pins = {}
        pins = {f.number: pins.get(f.number, f.result) for f in work.fits if f.pinned}
        assert all(fit.result is pins[fit.number] for fit in work.fits if fit.pinned)
    assert not caplog.text
    assert all(outline(work) == then for work, then in seen)
    desk.explorer.save_workspace(tmp_path / "work.kinesep")
    assert outline(Desk(tmp_path / "work.kinesep").work) == outline(desk.work)


@pytest.mark.parametrize("asks", [False, True])
def test_what_is_given_while_a_study_opens_goes_to_that_study(desk, tmp_path, asks):
    savemat(tmp_path / "next.mat", {"next": STUDY[:, :18], "other": STUDY[::2]})
    np.save(tmp_path / "next.npy", STUDY[:, :18])
    session, mask = desk.session, STUDY[0, :18] > 1
    # Nothing is taken in between these steps, as when the hand is quicker than the reader.
    opening.open_files(session, files.at_path(tmp_path / ("next.mat" if asks else "next.npy")))
    if asks:
        desk.until(lambda: session.reader.question)
    opening.set_timing(session, "30x10")
    option = next(o for o in ks.METHODS[ks.DEFAULT_METHOD].options if o.name == "mask")
    opening.open_option(session, option, files.uploaded({"mask.npy": npy(mask)}))

    def is_read():
        session.take_in()
        if question := session.reader.question:
            session.reader.answer("next" if "next" in question.choices else "0")
        return session.reader.request is None

    desk.until(is_read)
    assert desk.work.study.summary == "18 × 24, 30 frames over 300 s"
    np.testing.assert_array_equal(desk.work.recipe.options["mask"], mask)
