"""Preparation as a chain of steps, each of which knows how to undo itself.

A step takes the study as the last one left it, and the options. Its `undo` takes a method's outputs
from the axes and scale that the step produced to those that it was given. So a step may move
pixels, drop frames or rescale, and no other needs to know.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import xarray as xr

from kinesep.methods.interface import Extra, Snapshot
from kinesep.options import Options

Outputs = dict[str, Extra]
Before = TypeVar("Before")
After = TypeVar("After")


@dataclass(frozen=True)
class Done(Generic[After]):
    """What a step gives back."""

    study: After
    undo: Callable[[Outputs], Outputs] = dict
    # What each result keeps of the step, on the axes that the step was given.
    records: Mapping[str, Extra] = field(default_factory=dict)
    settled: Mapping[str, Any] = field(default_factory=dict)  # options that were left automatic
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chain(Generic[Before]):
    """A study, and the steps that have made it."""

    study: Before
    options: Options
    steps: tuple[Done[Any], ...] = ()

    def then(self, step: Callable[[Before, Options], Done[After]]) -> "Chain[After]":
        done = step(self.study, self.options)
        # The study is left out, so that the chain does not hold on to every copy of it.
        kept = Done(None, done.undo, done.records, done.settled, done.notes)
        return Chain(done.study, self.options, (*self.steps, kept))

    @property
    def settled(self) -> dict[str, Any]:
        return {name: value for step in self.steps for name, value in step.settled.items()}

    @property
    def notes(self) -> list[str]:
        return [note for step in self.steps for note in step.notes]

    def restore(self, snapshot: Snapshot) -> dict[str, xr.Variable]:
        """A method's estimate on the study's own axes and in its units."""
        outputs = {
            "source": Extra(("source",), snapshot.labels),
            "images": Extra(("source", "pixel"), snapshot.images, like="images"),
            "curves": Extra(("source", "time"), snapshot.curves, like="curves"),
            **snapshot.extras,
        }
        for step in reversed(self.steps):
            outputs = step.undo(outputs) | dict(step.records)
        return {name: xr.Variable(o.dims, o.values, dict(o.attrs)) for name, o in outputs.items()}


def labelled(outputs: Outputs, attrs: Mapping[str, Mapping[str, Any]]) -> Outputs:
    """With the attributes for what each output is `like`, where it has none of that name yet."""
    return {
        name: output._replace(attrs={**attrs.get(output.like, {}), **output.attrs})
        for name, output in outputs.items()
    }
