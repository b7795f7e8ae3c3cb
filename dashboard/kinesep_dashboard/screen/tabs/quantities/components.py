"""fMRI: how each source follows the task, and what its mark as noise rests on."""

import xarray as xr

import kinesep as ks

from ....session.session import Session
from ....work import components
from ... import elements as ui
from ...elements import Element
from ...waiting import message, of_finished_fit
from .table import computed, table_card


@of_finished_fit
def page(session: Session, result: xr.Dataset) -> Element:
    if not ks.is_signed(result):
        return message(session, "This page is for the spatiotemporal methods.")
    work = session.work
    marks = components.own_marks(work, result)
    found, is_current = computed(session, components.findings, result, work.task, marks)
    if isinstance(found, str):
        return message(session, found)
    return ui.box(
        "grid components", table_card(session, "components", found, is_current, found.saved)
    )
