"""Prefect flows and their deployments."""

from regimecast.runtime.environment import switch_off_telemetry

switch_off_telemetry()
