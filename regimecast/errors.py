"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class RegimecastError(ValueError):
    """A fault in the input or the surroundings. The message names the cause and the remedy."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the choice nearest to a misspelt name, or else lists the choices."""
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]}?"
    listed = list(by_lower.values())
    return f"Choose from {', '.join(listed[:20])}{', ...' if len(listed) > 20 else '.'}"


def reason_for(error: Exception) -> str:
    """One line on why a model failed, to keep in place of its results."""
    return str(error) if isinstance(error, RegimecastError) else f"{type(error).__name__}: {error}"
