"""Settings for the families that model sequences of symbols."""

from regimecast.settings.section import Section


class HmixSettings(Section):
    """The hidden Markov mixture."""


class VLMCSettings(Section):
    """Variable-length chains over the regimes."""
