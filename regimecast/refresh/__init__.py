"""A month's work: the steps of a refresh, and what they find."""
