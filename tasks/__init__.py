"""Prefect tasks: retries, logging and MLflow calls around the library."""
