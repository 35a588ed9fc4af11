"""Settings for when and where a run happens. None of them changes a number."""

from regimecast.settings.section import Section


class ScheduleSettings(Section):
    """When `regimecast serve` refreshes this target."""

    cron: str = "0 7 20 * *"
    """Default: the 20th, after the mid-month releases."""
    timezone: str = "America/New_York"
    """An IANA time zone."""
