"""The state folder and the processes that a run needs."""
