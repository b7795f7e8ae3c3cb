"""The whole dashboard as one object."""

import os
from pathlib import Path
from typing import Any

import panel as pn
import xarray as xr

import kinesep as ks

from . import notebook, style
from .controls.access import may_open_paths
from .controls.download import Courier, Downloads
from .controls.editor import Drawer
from .controls.opener import Opener
from .controls.prompt import Prompt
from .controls.settings import Settings
from .controls.status import Status
from .controls.transport import Transport
from .island import Island
from .model.files import at_path
from .model.fit_settings import by_axis_name
from .model.opening import offer_timing
from .model.state import State
from .model.study import as_study
from .model.workspace import is_workspace, read_work, write_work
from .stream import Stream
from .tabs.bar import Tabs


class Explorer(pn.viewable.Viewer):
    """Separates a study while you watch. Leave it last in a notebook cell to show it.

    Parameters
    ----------
    sequence
        A DataArray, an array with time first, a phantom, or the path of a study or a workspace.
        By default a renal phantom.
    method, **options
        The starting settings, as for `kinesep.separate`. A phantom may name its own method.

    Raises
    ------
    kinesep.InputError
        If the study or a setting cannot be used.
    """

    def __init__(self, sequence: Any = None, method: str | None = None, **options: Any) -> None:
        super().__init__()
        path = at_path(sequence) if isinstance(sequence, str | os.PathLike) else None
        work = read_work(path) if path and is_workspace(path) else None
        if work and (method or options):
            raise ks.InputError("a workspace brings its own method and options")
        study = work.study if work else as_study(sequence)
        if isinstance(sequence, xr.DataArray | xr.Dataset):
            options = by_axis_name(options, ks.as_sequence(sequence))
        method = method or study.method or ks.DEFAULT_METHOD
        # Checking runs compiled loops, and a served page would stay blank while they compile.
        self.state = State(study, method, options, check=not (work or _is_served()))
        if work:
            self.state.resume(work)
        elif study.origin and study.time_units == "frames":
            offer_timing(self.state, at_path(study.origin[0]))
        self._stream: Stream | None = None

    @property
    def result(self) -> xr.Dataset | None:
        """The fit as far as it has come, or at the iteration where it is paused.

        None if there is no fit for the current settings.
        """
        return self.state.playback.result

    def wait(self) -> xr.Dataset:
        """Run the current fit to its end and return it, whether or not it is on a screen."""
        self.state.playback.finish()
        if self.result is None:
            raise ks.InputError(self.state.playback.runner.run.error or "The explorer is closed")
        self.state.keep_fit()
        return self.result

    def save_workspace(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Finish the fit, and save it with the study, the regions and the pinned fits."""
        if not is_workspace(at_path(path)):
            raise ks.InputError(f"the name of a workspace must end in {ks.WORKSPACE_SUFFIX}")
        self.wait()
        write_work(self.state.work, Path(path), overwrite)

    def close(self) -> None:
        """Stop computing and free the history."""
        if self._stream:
            self._stream.stop()
        self.state.close()

    def build(self) -> tuple[pn.Column, pn.Column]:
        """A live sidebar and main area. They take over from any that were built before."""
        if self._stream:
            self._stream.stop()
        state = self.state
        state.may_see_paths = may_open_paths()
        opener, settings, tabs = Opener(state), Settings(state), Tabs(state)
        transport, downloads, courier = Transport(state), Downloads(state), Courier(state)
        status, prompt, drawer = Status(state), Prompt(state), Drawer(state)
        views = [tabs, drawer, opener, settings, transport, downloads, courier, status, prompt]
        self._stream = Stream(state, views)
        self._stream.start()
        if _is_served():
            # The first picture then goes out with the page, if it is ready by that time.
            pn.state.execute(self._stream.start_clock, schedule=True)
            pn.state.on_session_destroyed(lambda context: self.close())
        sidebar = Island(pn.Column(opener, settings, **style.WIDE), margin=(12, 14), **style.WIDE)
        top = style.row(tabs.selector, downloads.workspace, margin=(0, 0, 4, 0))
        top.styles = {**top.styles, "flex-wrap": "wrap", "justify-content": "space-between"}
        bar = style.row(transport, drawer.button, downloads)
        body = pn.Row(tabs, drawer, **style.FILL)
        main = pn.Column(top, bar, status, prompt, body, courier, self._stream.pane, **style.FILL)
        # As a container, so that the board adapts to this width and not to the window's.
        container = {"container-type": "inline-size"}
        return sidebar, Island(main, margin=(8, 12, 12, 12), styles=container)

    def __panel__(self) -> pn.viewable.Viewable:
        return notebook.build_cell(*self.build())

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        notebook.load_resources()
        with notebook.one_bundle():
            return super()._repr_mimebundle_(include, exclude)


def _is_served() -> bool:
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)
