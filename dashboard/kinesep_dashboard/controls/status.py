"""Says what the fit is doing, and how far a file has been read."""

import panel as pn

from .. import style
from ..material import pmui
from ..model.fit_settings import INITIAL
from ..model.state import State
from ..view import View


class Status(View):
    shows = ("snapshot", "phase", "computed", "waited", "busy", "percent", "delivering")
    control = True
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._line = style.text(min_height=20, margin=(2, 2, 0, 2), css_classes=["status"])
        self._progress = pmui.LinearProgress(height=4, margin=(0, 0, 2, 0), **style.WIDE)
        self.layout = pn.Column(self._line, self._progress, **style.WIDE)

    def draw(self) -> None:
        reader = self.state.reader
        title, detail = self._describe()
        saving = " · preparing a download…" * bool(self.state.deliveries.delivering)
        self._line.object = style.captioned(title + saving, detail)
        measured = reader.busy and reader.percent is not None
        busy = self._waiting or reader.busy
        self._progress.param.update(
            # It keeps its room, or every plot would change its size.
            styles={"visibility": "inherit" if busy else "hidden"},
            variant="indeterminate" if busy and not measured else "determinate",
            value=reader.percent if measured else -1 if busy else 0,
        )

    @property
    def _waiting(self) -> bool:
        playback = self.playback
        return playback.phase == "starting" and (playback.snapshot is None or playback.waited > 0)

    def _describe(self) -> tuple[str, str]:
        playback, reader = self.playback, self.state.reader
        if reader.busy and reader.request:
            done = "" if reader.percent is None else f"{reader.percent}%"
            return f"Reading the {reader.request.subject}…", done
        if playback.phase == "failed":
            return "No fit for these settings", ""
        if playback.phase == "starting":
            slow = f"{playback.waited} s. The first fit on a machine compiles the solver."
            return "Starting…", slow if self._waiting else ""
        attrs, count = playback.snapshot.attrs, playback.snapshot.sizes["source"]
        iteration = f"iteration {attrs['n_iter']}"
        if playback.phase == "finished":
            ran_out = attrs["n_iter"] >= attrs["options"]["max_iter"] and "edits" not in attrs
            unsettled = "Stopped without converging" if ran_out else "Edited"
            verdict = "Converged" if attrs["converged"] else unsettled
        elif playback.phase == "running":
            verdict = "Separating"
        else:
            verdict, iteration = playback.phase.capitalize(), f"{iteration} of {playback.computed}"
        sources = f"{count} source{'' if count == 1 else 's'}"
        continued = " · continued from an earlier fit" * (INITIAL in self.state.options)
        cropped = " · cropped" * bool({"box", "mask"} & self.state.options.keys())
        return f"{verdict} · {iteration} · {sources}{cropped}{continued}", " ".join(attrs["notes"])
