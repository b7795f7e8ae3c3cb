"""Marking signed sources as noise, and the files that follow from the marks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import xarray as xr

import kinesep as ks

from ..session.downloads import file_name
from ..session.session import Session
from ..work import components
from ..work.document import Work
from . import elements as ui
from .elements import Child

HELP = "Noise is proposed from each spectrum, the brain's edge and the confounds. Check the maps."


def noise_of(session: Session) -> dict[int, str]:
    """Why each source of the finished fit counts as noise, for those that do."""
    if (result := session.work.result) is None:
        return {}
    if (proposal := session.runner.ask(ks.propose_noise, result).value) is None:
        return {}
    return components.noise_reasons(proposal, components.own_marks(session.work, result))


def switch(session: Session, noise: dict[int, str], label: int) -> tuple[Child, Child]:
    result, is_noise = session.work.result, label in noise
    act = partial(session.do, components.mark, result, label, not is_noise)
    button = ui.button("Noise", act, enabled=result is not None, css="tiny", pressed=is_noise)
    return button, is_noise and ui.remark(noise[label], "detail")


def downloads(session: Session) -> Child:
    work, result = session.work, session.work.result

    def button(label: str, ending: str, write: Callable[..., None]) -> Child:
        name = file_name(work.study, ending)
        act = partial(session.downloads.request, name, partial(write, work, result))
        return ui.button(label, act, enabled=result is not None)

    return ui.row(
        button("Cleaned series", "-cleaned.nii.gz", _save_cleaned),
        button("Labels", "-labels.txt", _save_labels),
    )


def _save_cleaned(work: Work, result: xr.Dataset, path: Path) -> None:
    ks.save(ks.cleaned(work.study.sequence, components.as_shown(work, result)), path)


def _save_labels(work: Work, result: xr.Dataset, path: Path) -> None:
    ks.save_labels(components.as_shown(work, result), path)
