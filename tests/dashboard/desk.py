"""Uses the dashboard without a browser: reads its elements, and acts as the browser would."""

import time
from pathlib import Path

import numpy as np
import xarray as xr

from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.browser.frames import differences, flattened, packed
from kinesep_dashboard.screen.elements import Element
from kinesep_dashboard.screen.layout import page
from kinesep_dashboard.work import files


def assert_same(result, expected):
    for name in ("images", "curves"):
        np.testing.assert_allclose(result[name], expected[name], rtol=1e-5, atol=1e-7)


def timed(study, step=10.0):
    times = step * (np.arange(len(study)) + 0.5)
    return xr.DataArray(study, {"time": times}, ("time", "y", "x"))


def walk(element):
    yield element
    for child in element.children:
        if isinstance(child, Element):
            yield from walk(child)


class Desk:
    def __init__(self, *study, tab=None, **options):
        self.explorer = Explorer(*study, **options)
        self.session = self.explorer.session
        self.session.see(drawer=True, tab=tab or "Sources")

    @property
    def work(self):
        return self.session.work

    def fit(self):
        return self.explorer.wait()

    def elements(self, within=None, row=None):
        """Those inside the element with this class, and inside that one's row."""
        self.session.advance()
        root = page(self.session)
        packed(differences({}, flattened(root)[0]))
        if within:
            found = [e for e in walk(root) if within in e.look.get("css", "").split()]
            root = found[0] if found else Element("box", {})
        return list(walk(root if row is None else root.children[row]))

    def control(self, label, *place):
        matching = [
            e
            for e in self.elements(*place)
            if e.acts and str(e.look.get("label")).startswith(label)
        ]
        assert matching, label
        return min(matching, key=lambda element: len(element.look["label"]))

    def give(self, label, value, *place):
        self.act(self.control(label, *place), "input", value)

    def click(self, label, *place):
        assert self.control(label, *place).look["enabled"], label
        self.give(label, label, *place)

    def name(self, row, name, within="sources"):
        self.give("Name of", name, within, row)

    def upload(self, within, contents):
        (button,) = (e for e in self.elements(within) if e.kind == "upload")
        self.act(button, "files", files.uploaded(contents))

    def act(self, element, act, value):
        self.session.problem = ""
        with self.session.guarded():
            element.acts[act](value)
        self.until(lambda: self.session.take_in() or not self.session.reader.busy)

    def until(self, check):
        return eventually(check, lambda seconds: time.sleep(seconds / 10))

    def text(self, within=None):
        keys = ("title", "detail", "html", "lines", "label")
        return " ".join(e.look.get(key, "") for e in self.elements(within) for key in keys)

    def wait_for(self, words, within=None):
        def check():
            assert words in self.text(within)

        self.until(check)

    def plot(self, name):
        return next(e for e in self.elements() if e.look.get("name") == name)

    def drawn(self, name, part="y"):
        looks = [e.look for e in self.elements()]
        parts = [p for look in looks for p in (*look.get("marks", ()), *look.get("layers", ()))]
        return np.squeeze([p.get("planes", p.get(part)) for p in parts if p["name"] == name])

    def download(self, label, folder):
        self.until(lambda: self.control(label).look["enabled"])
        self.click(label)
        return self.delivered(folder)

    def delivered(self, folder):
        parts, downloads = [], self.session.downloads

        def check():
            parts.extend(filter(None, [downloads.take()]))
            return not downloads.waiting

        self.until(check)
        path = Path(folder, parts[0]["name"])
        path.write_bytes(b"".join(part["content"] for part in parts))
        return path
