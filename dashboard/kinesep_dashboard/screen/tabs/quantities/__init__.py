"""The Quantities tab: from a fit to the numbers that people report."""

import kinesep as ks

from ....session.session import Session
from ....work.kinetics import DCE, LIVER, MODELS
from ....work.quantities import FMRI, PET, RENAL, choices_of, decide
from ... import elements as ui
from ...elements import Element
from . import components, kinetics, pet, renal

PAGES = {RENAL: renal.page, PET: pet.page} | dict.fromkeys((MODELS, DCE, LIVER), kinetics.page)
PAGES[FMRI] = components.page


def tab(session: Session) -> Element:
    kind = choices_of(session.work)["kind"]
    kinds = ui.toggles(PAGES, [kind], lambda kind: session.do(decide, kind=kind))
    top = ui.row(kinds, ui.text(ks.RESEARCH_USE))
    return ui.box("stack fill", top, ui.box("stack fill", PAGES[kind](session), key=kind))
