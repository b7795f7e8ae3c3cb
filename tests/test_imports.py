"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A part of the engine may import only from itself and from the layers before it.
LAYERS = [
    {"errors", "_version"},
    {"options", "sequence", "numerics", "axes", "units"},
    {"methods", "parallel", "geometry", "motion"},
    {"prepare"},
    {"separation"},
    {"analysis"},
    {"io", "phantoms"},
    {"batch"},
    {"cli"},
]
SCREEN_LAYERS = [
    {"style"},
    {"work", "views"},
    {"session", "export"},
    {"screen"},
    {"browser"},
    {"explorer"},
    {"serve"},
]
DEPTH, SCREEN_DEPTH = (
    {name: depth for depth, layer in enumerate(layers) for name in layer}
    for layers in (LAYERS, SCREEN_LAYERS)
)


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_engines_layers():
    package = ROOT / "engine" / "kinesep"
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = file.relative_to(package).parts[0].removesuffix(".py")
        for name in imported(file):
            top, part, *_ = [*name.split("."), None]
            assert top not in ("panel", "bokeh", "holoviews", "param", "kinesep_dashboard"), file
            if top == "kinesep" and part != own:
                assert DEPTH[part] < DEPTH[own] if part else own == "cli", (file, name)


def test_the_dashboards_layers():
    package = ROOT / "dashboard" / "kinesep_dashboard"
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = file.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                for alias in node.names:
                    path = filter(None, [*(node.module or "").split("."), alias.name])
                    target = (*own[: -node.level], *path)
                    if target[0] != own[0]:
                        assert SCREEN_DEPTH[target[0]] < SCREEN_DEPTH[own[0]], (file, target)
                    elif own[1:2] == target[1:2] == ("tabs",):
                        assert target[2] == own[2], (file, target)
        if own[0] in ("work", "session"):
            assert not [name for name in imported(file) if name.startswith(("panel", "bokeh"))]


def test_the_dashboard_uses_public_names_only():
    for file in (ROOT / "dashboard").rglob("*.py"):
        assert not [
            name for name in imported(file) if name.count(".") > 1 and name.startswith("kinesep.")
        ], file


def test_help_loads_nothing_heavy():
    script = (
        "import sys, kinesep.cli; kinesep.cli.flags.build_parser()\n"
        "print({'numpy', 'xarray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
