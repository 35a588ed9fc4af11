"""What every group of settings shares."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from regimecast.errors import suggest


def parse_month(value: Any) -> str:
    """Return YYYY-MM for a month, a date, or a quarter (its last month)."""
    text = str(value).strip()
    if quarter := re.fullmatch(r"(\d{4})-?Q([1-4])", text, re.IGNORECASE):
        return f"{quarter[1]}-{3 * int(quarter[2]):02d}"
    month = re.fullmatch(r"(\d{4})[-/](\d{1,2})([-/]\d{1,2})?", text)
    if not month or not 1 <= int(month[2]) <= 12:
        raise ValueError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2019-12.")
    return f"{month[1]}-{int(month[2]):02d}"


def split_names(value: Any) -> Any:
    return [name.strip() for name in str(value).split(",")] if isinstance(value, str | int) else value


STORED = "stored"
"""The validation context for settings that an earlier release may have written."""

Month = Annotated[str, BeforeValidator(parse_month)]
Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
"""A list, which may also be typed as one name or as names with commas between."""


class Section(BaseModel):
    """A frozen group of settings."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any, info: ValidationInfo) -> Any:
        if values is None:
            return {}
        if info.context == STORED and isinstance(values, dict):
            return {key: value for key, value in values.items() if key in cls.model_fields}
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no setting {key}. {suggest(str(key), cls.model_fields)}")
        return values
