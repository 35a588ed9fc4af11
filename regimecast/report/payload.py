"""Figures packed into one compressed string, which report.js unpacks.

Hundreds of figures repeat the same dates, polygons and hover text, so each distinct array is stored once.
"""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from regimecast.report.blocks import Plot
from regimecast.report.style import TEMPLATE


def pack(plots: Sequence[Plot]) -> str:
    """A line of JSON and then the byte planes of all numbers, as float32; gzipped, in base64."""
    numbers: dict[bytes, int] = {}
    texts: dict[tuple[str, ...], int] = {}
    size = 0

    def reference(array: Any) -> Any:
        nonlocal size
        if isinstance(array, np.generic):
            return array.item()
        if array.dtype.kind in "OU":
            return {"$text": texts.setdefault(tuple(array.tolist()), len(texts))}
        is_date = array.dtype.kind == "M"
        values = (array.astype("datetime64[D]").astype(int) if is_date else array).astype("<f4")
        start = numbers.setdefault(values.tobytes(), size)
        size += values.size * (start == size)
        return {"$days" if is_date else "$numbers": [start, *array.shape]}

    encode = json.JSONEncoder(
        separators=(",", ":"), allow_nan=False, check_circular=False, default=reference
    ).encode
    # A value past float32's range is drawn as a gap.
    with np.errstate(over="ignore"):
        figures = encode(
            [{"specs": plot.specs, "choices": plot.choices, "first": plot.first} for plot in plots]
        )
    head = f'{{"plots":{figures},"texts":{encode(list(texts))},"template":{encode(TEMPLATE)}}}\n'
    # Like bytes of the numbers are put together, which compresses better.
    planes = np.frombuffer(b"".join(numbers), np.uint8).reshape(-1, 4).T.tobytes()
    return base64.b64encode(gzip.compress(head.encode() + planes, 4, mtime=0)).decode()
