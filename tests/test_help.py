"""Every public function explains itself, and the reference lists them all."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import pytest

import kinesep as ks

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py"))
PUBLIC = {name: each for task in REFERENCE["sections"]().values() for name, each in task.items()}
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}


def described(function, heading):
    section = re.search(rf"^{heading}\n-+\n(.*?)\n\n", inspect.getdoc(function), re.S | re.M)
    return re.findall(r"^\**(\w+)(?: : .+)?\n    \S", section[1], re.M)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_parameters_returns_and_an_example_that_runs(name, tmp_path, monkeypatch):
    function = FUNCTIONS[name]
    assert described(function, "Parameters") == list(inspect.signature(function).parameters)
    assert "\nReturns\n-------\n" in inspect.getdoc(function)
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert not failed and attempted > 1


def test_separate_lists_the_options_of_every_method():
    declared = {option.name for method in ks.METHODS.values() for option in method.options}
    assert set(described(ks.separate, "Other Parameters")) == declared


def test_the_reference_is_whole_and_current():
    assert {f"ks.{name}" for name in ks.__all__} - set(PUBLIC) == {"ks.__version__", "ks.phantoms"}
    assert REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["page"]()
