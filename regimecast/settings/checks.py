"""The user's answers to the data checks."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat

from regimecast.settings.section import Month, Section, split_names

EVERY_SERIES = "all"


def _as_list(months: Any) -> Any:
    return months if isinstance(months, list | tuple) else split_names(str(months))


def _as_mapping(months: Any) -> Any:
    return months if isinstance(months, dict) else dict.fromkeys(map(str, _as_list(months)))


class CheckSettings(Section):
    """Both settings are keyed by the source's column."""

    accept: dict[str, Annotated[tuple[Month, ...], BeforeValidator(_as_list)]] = Field(default_factory=dict)
    """Months whose values are right as they stand. The key `all` speaks for every series."""
    breaks: dict[str, Annotated[dict[Month, PositiveFloat | None], BeforeValidator(_as_mapping)]] = Field(
        default_factory=dict
    )
    """The first month on a new base or in new units, with the factor from old to new if it is known."""
