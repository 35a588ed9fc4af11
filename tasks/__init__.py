"""Prefect tasks: retries, logging and MLflow calls around the library."""

from regimecast.runtime.environment import switch_off_telemetry

switch_off_telemetry()
