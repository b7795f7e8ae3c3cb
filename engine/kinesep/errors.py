"""What Kinesep raises and warns about."""

from collections.abc import Callable, Iterable


class InputError(ValueError):
    """A file, array or option that cannot be used. The message names the cause."""

    def worded(self, spell: Callable[[str], str]) -> str:
        """The message, with the argument that it asks for as `spell` writes its name."""
        return str(self)


class ChoiceNeeded(InputError):
    """The input can be read in several ways; passing `argument` as one of `choices` settles it."""

    def __init__(self, reason: str, argument: str, choices: Iterable[str]) -> None:
        self.reason, self.argument, self.choices = reason, argument, tuple(choices)
        super().__init__(reason, argument, self.choices)

    def __str__(self) -> str:
        return self.worded(str)

    def worded(self, spell: Callable[[str], str]) -> str:
        choices = ", ".join(map(repr, self.choices))
        return f"{self.reason}. Set {spell(self.argument)} to one of: {choices}"


class UnsuitableMethod(InputError):
    """The method cannot model this study; those in `methods` can."""

    def __init__(self, reason: str, methods: Iterable[str]) -> None:
        self.reason, self.methods = reason, tuple(methods)
        super().__init__(reason, self.methods)

    def __str__(self) -> str:
        return f"{self.reason}. Use {' or '.join(self.methods)}"


class TimingError(InputError):
    """The frames' timing is wrong or does not fit the study; giving `timing` settles it."""


class ConvergenceWarning(UserWarning):
    """A fit reached `max_iter` before it settled."""


class SlowFitWarning(UserWarning):
    """A fit that is about to start will take long. The message gives a quicker way."""
