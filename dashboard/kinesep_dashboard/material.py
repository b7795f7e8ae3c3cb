"""panel-material-ui, imported so that it does not learn the working folder.

Its `FileSelector` takes that folder as a default on import, and Bokeh sends the defaults of every
widget class with every page. A folder's name may be a patient's.
"""

import contextlib
import importlib
import sys
from pathlib import Path

importlib.import_module("panel")  # first, to keep the detour short
with contextlib.chdir(Path(sys.prefix).anchor):
    import panel_material_ui as pmui
    from panel_material_ui.base import MaterialComponent

__all__ = ["MaterialComponent", "pmui"]
