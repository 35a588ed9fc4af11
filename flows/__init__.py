"""Prefect flows and their deployments.

A deployed flow imports its calculations only when it needs them, which keeps the numeric libraries out of
an idle `regimecast serve` and out of an unchanged refresh.
"""

import os

from regimecast.runtime.environment import switch_off_telemetry
from regimecast.runtime.servers.lifetime import PARENT_VARIABLE, exit_with

switch_off_telemetry()
# In a run that `regimecast serve` launched, this is the first of our code to run.
if PARENT_VARIABLE in os.environ:
    exit_with(int(os.environ[PARENT_VARIABLE]))
