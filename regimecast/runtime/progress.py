"""What a run is doing now. The command line shows these records; in Python, add a handler to see them."""

import logging

progress = logging.getLogger("regimecast.progress")
