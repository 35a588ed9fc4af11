"""The published model: one system of all the series. docs/accuracy.md states it on one page."""
