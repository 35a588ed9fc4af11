"""Settings for when and where a run happens. None of them changes a number."""

from zoneinfo import ZoneInfo

from pydantic import field_validator

from regimecast.settings.section import Section

CRON_FORM = "Write minute, hour, day, month and weekday, as in '0 7 20 * *', or a word such as @monthly."


class ScheduleSettings(Section):
    """When `regimecast serve` refreshes this target."""

    cron: str | None = "0 7 20 * *"
    """Default: 07:00 on the 20th, after the mid-month releases. null: only by hand."""
    timezone: str = "America/New_York"
    """An IANA time zone."""

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str | None) -> str | None:
        """Only the form. `serve` leaves the rest to Prefect, which runs it."""
        if cron is not None and len(cron.split()) < 5 and not cron.startswith("@"):
            raise ValueError(f"{cron!r} is no cron expression. {CRON_FORM}")
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is no time zone. Use an IANA name, such as Europe/Paris.") from None
        return name
