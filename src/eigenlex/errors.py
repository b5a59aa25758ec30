"""The errors and the warning that a user can cause."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager


class EigenlexError(ValueError):
    """Bad input or a bad setting. The message says what was received and what to do."""


class UnknownWordError(EigenlexError, KeyError):
    """A word that the vocabulary lacks; `suggestions` holds its near matches."""

    def __init__(self, word: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(word, tuple(suggestions))
        self.word = word
        self.suggestions = tuple(suggestions)

    def __str__(self) -> str:
        message = f"{self.word!r} is not in the vocabulary."
        if self.suggestions:
            return f"{message} Did you mean {', '.join(map(repr, self.suggestions))}?"
        return f"{message} No word is spelt like it; training keeps more with a lower --min-count."


class EigenlexWarning(UserWarning):
    """The work went on, but perhaps not as the user meant."""


def warn(message: str) -> None:
    """Issue an `EigenlexWarning`."""
    warnings.warn(message, EigenlexWarning, stacklevel=3)


@contextmanager
def told_before() -> Iterator[None]:
    """Hold back our warnings about work that is done again, since its first run gave them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EigenlexWarning)
        yield


def flag(setting: str) -> str:
    """Spell a keyword as the command's flag, which is how messages name it."""
    return "--" + setting.replace("_", "-")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise EigenlexError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def require_whole(name: str, value: object, low: int = 1, high: int | None = None) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    number = value.__index__() if hasattr(value, "__index__") else None
    if number is None or number < low or (high is not None and number > high):
        span = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise EigenlexError(f"{name} must be a whole number {span}; got {value!r}.")


def require_number(name: str, value: float, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`, NaN included."""
    if not hasattr(value, "__float__") or not low <= value <= high:
        raise EigenlexError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}.")
