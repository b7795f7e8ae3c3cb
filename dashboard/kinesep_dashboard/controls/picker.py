"""A path field beside an upload button."""

from collections.abc import Callable
from typing import Any

import panel as pn
import param

from .. import style
from ..material import pmui
from ..model import files
from .access import may_open_paths

UPLOAD_LIMIT_BYTES = 2**30


def upload_button(on_files: Callable[[files.Files], object], label: str = "Upload") -> Any:
    button = pmui.FileInput(
        label=label,
        uploaded_label=label,
        variant="outlined",
        multiple=True,
        max_total_file_size=UPLOAD_LIMIT_BYTES,
        **{**style.FIELD, "sizing_mode": None, "width": 96, "align": "center"},
    )

    def hand_over(event: Any) -> None:
        # An empty file never arrives.
        on_files(files.uploaded(dict(zip(button.filename or [], event.new or [], strict=False))))
        # Forget the bytes, so that the same file can be chosen again.
        with param.discard_events(button):
            button.value = None

    button.param.watch(hand_over, "value", onlychanged=False)
    return button


def text_field(label: str, on_enter: Callable[[str], object]) -> pmui.TextInput:
    field = pmui.TextInput(label=label, **style.FIELD)

    # Deferred, because in a notebook Enter is handled before text that came in the same message.
    async def hand_over(_: Any) -> None:
        # File managers put quotes around a copied path.
        if text := (field.value_input or "").strip().strip("\"'"):
            on_enter(text)

    field.param.watch(hand_over, "enter_pressed")
    return field


def picker(name: str, on_files: Callable[[files.Files], object]) -> pn.Row:
    row = style.row(upload_button(on_files), css_classes=[f"pick-{name}"])
    # A remote visitor gets no such widget, rather than a hidden one that would still listen.
    if may_open_paths():
        row.insert(0, text_field("Path, then Enter", lambda path: on_files(files.at_path(path))))
    return row
