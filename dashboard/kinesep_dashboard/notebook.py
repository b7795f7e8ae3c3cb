"""The explorer as the output of a notebook cell."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import panel as pn
from panel.io.notebook import block_comm, push

from . import style
from .material import MaterialComponent, pmui

HEIGHT = 800
SIDEBAR_WIDTH = 290
_Carrier = pmui.Divider


def load_resources() -> None:
    """Put the scripts into the notebook itself, so that it works without the internet."""
    if not (pn.extension._loaded and pn.config.inline):
        pn.extension(inline=True)


def build_cell(sidebar: pn.Column, main: pn.Column) -> pmui.Paper:
    return pmui.Paper(
        _Carrier(visible=False),
        pn.Column(
            sidebar,
            min_width=SIDEBAR_WIDTH,
            max_width=SIDEBAR_WIDTH,
            height=HEIGHT,
            scroll="y-auto",
        ),
        main,
        direction="row",
        variant="outlined",
        theme_config=style.THEME,
        height=HEIGHT + 2,
        **style.WIDE,
    )


@contextmanager
def one_message(pane: pn.viewable.Viewable) -> Iterator[None]:
    """Send a notebook what changes meanwhile. Panel would send each widget and array on its own."""
    with block_comm(), one_bundle():
        yield
    for ref in pane._models.keys() & pn.state._views.keys():
        _, root, document, comm = pn.state._views[ref]
        if comm and "embedded" not in root.tags:
            push(document, comm, binary=False)


@contextmanager
def one_bundle() -> Iterator[None]:
    """Offline, each Material widget made meanwhile would bring the library's megabyte of script.

    The browser reads that from the first widget alone, which here is the cell's `_Carrier`.
    """
    original: Any = vars(MaterialComponent)["_render_esm"]

    def script(cls: type, compiled: Any = True, server: bool = False) -> str:
        is_repeat = pn.config.inline and not server and cls is not _Carrier
        return "" if is_repeat else original.__func__(cls, compiled, server)

    replaced: Any = MaterialComponent
    replaced._render_esm = classmethod(script)
    try:
        yield
    finally:
        replaced._render_esm = original
