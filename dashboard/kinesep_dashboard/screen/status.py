"""What the fit is doing, and what went wrong or is unclear, with the buttons that settle it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import kinesep as ks

from ..session.look import SOURCES_TAB
from ..session.messages import with_labels
from ..session.session import Session
from ..work import steering
from ..work.files import without_names
from ..work.settings import INITIAL
from . import elements as ui
from .elements import Element

MOST_BUTTONS = 12


def status(session: Session) -> Element:
    title, detail = _described(session)
    saving = " · preparing a download…" * bool(session.downloads.waiting)
    busy = " busy" * (session.reader.busy or session.playback.waited >= 1)
    return ui.text(title + saving, with_labels(detail, session.work.recipe.method), f"status{busy}")


def _described(session: Session) -> tuple[str, str]:
    playback, reader, shown = session.playback, session.reader, session.playback.shown
    if reader.busy and reader.request:
        return (
            f"Reading the {reader.request.subject}…",
            "" if reader.percent is None else f"{reader.percent}%",
        )
    if playback.error:
        return "No fit for these settings", "Undo goes back." * bool(session.steps.past)
    if shown is None:
        if playback.run and playback.run.count and playback.waited >= 1:
            return f"Separating · iteration {playback.run.count}", ""
        slow = f"{playback.waited:.0f} s. The first fit on a machine compiles the solver."
        return "Starting…", slow * (playback.waited >= 3)
    attrs, count, options = shown.attrs, shown.sizes["source"], session.work.recipe.options
    verdict, iteration = playback.phase.capitalize(), f"iteration {attrs['n_iter']}"
    if playback.phase == "finished":
        unsettled = "Edited" if "edits" in attrs else "Stopped without converging"
        verdict = "Converged" if attrs["converged"] else unsettled
    elif playback.phase == "running":
        verdict = "Separating"
    else:
        iteration += f" of {playback.length}"
    parts = [verdict, iteration, f"{count} source{'s' * (count != 1)}"]
    parts += ["cropped"] * bool({"box", "mask"} & options.keys())
    parts += ["continued from an earlier fit"] * (INITIAL in options)
    return " · ".join(parts), " ".join(attrs["notes"])


def banners(session: Session) -> Element:
    reader, playback, recipe = session.reader, session.playback, session.work.recipe

    def problem(words: str, acts: Mapping[str, Callable[[], object]]) -> Element:
        return _banner("problem", ui.text(with_labels(words, recipe.method)), acts)

    def switch(method: str) -> None:
        session.do(steering.set_method, method)
        session.see(tab=SOURCES_TAB)

    suitable = getattr(playback.job and playback.job.refusal, "methods", ())
    cost = ""
    if session.work.result is None and not playback.error:
        with suppress(ks.InputError):  # the fit itself names bad settings
            cost = ks.cost_warning(session.work.study.sequence, recipe.method, **recipe.options)
    return ui.box(
        "banners",
        reader.question is not None and _question(session, reader.question),
        reader.problem and problem(_discreet(session, reader.problem), {"Close": reader.dismiss}),
        # Any input takes this one away.
        session.problem and problem(session.problem, {"Close": lambda: None}),
        cost and _banner("cost", ui.text("A slow fit", with_labels(cost, recipe.method)), {}),
        playback.error
        and problem(
            playback.error, {f"Use {ks.METHODS[m].title}": partial(switch, m) for m in suitable}
        ),
    )


def _question(session: Session, needed: ks.ChoiceNeeded) -> Element:
    reader, subject = session.reader, needed.argument.replace("_", " ")
    words = ui.text(f"Choose the {subject}", _discreet(session, needed.reason))
    answers = {}
    for number, choice in enumerate(needed.choices, 1):
        shown = _discreet(session, choice)
        answers[shown if shown == choice else f"{number}: {shown}"] = choice
    if len(answers) > MOST_BUTTONS:
        menu = ui.select(subject.capitalize(), {"": ""} | answers, "", reader.answer)
        return _banner("question", ui.box("stack", words, menu), {"Cancel": reader.dismiss})
    acts = {label: partial(reader.answer, choice) for label, choice in answers.items()}
    return _banner("question", words, {**acts, "Cancel": reader.dismiss})


def _discreet(session: Session, words: str) -> str:
    request = session.reader.request
    if session.may_see_paths or not (request and request.path):
        return words
    return without_names(words, request.path)


def _banner(kind: str, words: Element, acts: Mapping[str, Callable[[], object]]) -> Element:
    buttons = [ui.button(label, act, css="tiny") for label, act in acts.items()]
    return ui.box(f"banner {kind}", words, bool(buttons) and ui.row(*buttons, css="wrap"))
