"""The whole dashboard as one object."""

import contextlib
import os
from pathlib import Path
from typing import Any

import panel as pn
import xarray as xr

import kinesep as ks

from .browser.access import is_served
from .browser.component import KinesepPage
from .browser.stream import Stream
from .session.session import Session
from .work import steering
from .work.document import Recipe, without_none
from .work.files import at_path
from .work.settings import by_axis_name
from .work.study import Study, as_study
from .work.workspace import is_workspace, read_work, write_work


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
        look: dict[str, Any] = {}
        if path and is_workspace(path):
            if method or options:
                raise ks.InputError("a workspace brings its own method and options")
            work, look = read_work(path)
        else:
            study = as_study(sequence)
            if isinstance(sequence, xr.DataArray | xr.Dataset):
                options = by_axis_name(options, ks.as_sequence(sequence))
            recipe = Recipe(method or study.method or ks.DEFAULT_METHOD, without_none(options))
            # Checking runs compiled loops, and a served page would stay blank while they compile.
            if not (is_served() or isinstance(sequence, Study)):
                steering.check(study, recipe)
            work = steering.begin(study, recipe)
        self.session = Session(work)
        self.session.look = self.session.look.as_saved(look)
        self._stream: Stream | None = None

    @property
    def result(self) -> xr.Dataset | None:
        """The fit as far as it has come, or at the iteration where it is paused.

        None if there is no fit for the current settings.
        """
        self.session.take_in()
        playback, ended = self.session.playback, self.session.work.result
        return playback.shown if playback.paused or ended is None else ended

    def wait(self) -> xr.Dataset:
        """Run the current fit to its end and return it, whether or not it is on a screen."""
        return self.session.finish()

    def save_workspace(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Finish the fit, and save it with the study, the regions and the pinned fits."""
        if not is_workspace(at_path(path)):
            raise ks.InputError(f"the name of a workspace must end in {ks.WORKSPACE_SUFFIX}")
        with contextlib.suppress(ks.InputError):  # settings that give no fit are saved as they are
            self.wait()
        write_work(self.session.work, self.session.look.saved, Path(path), overwrite)

    def close(self) -> None:
        """Stop computing and free the history."""
        if self._stream:
            self._stream.close()
        self.session.close()

    def show_on(self, page: KinesepPage) -> KinesepPage:
        """That page takes over from any earlier one."""
        if self._stream:
            self._stream.close()
        self._stream = Stream(self.session, page.send, keeps=page.served)
        self.session.may_see_paths, page.on_leave = page.may_see_paths, self.close
        page.listen(self._stream.receive)
        return page

    def __panel__(self) -> KinesepPage:
        return self.show_on(KinesepPage())

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        # Into the notebook itself, so that it works offline; and each time, since running the cell
        # again takes away the output that held them.
        with pn.config.set(inline=True):
            pn.extension()
            return self.__panel__()._repr_mimebundle_(include, exclude)
