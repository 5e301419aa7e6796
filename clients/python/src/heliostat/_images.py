"""What an image's name says."""

from __future__ import annotations

import re

_STOCK_IMAGE = re.compile(r"rayproject/ray[-a-z]*:(?P<version>\d+\.\d+\.\d+)")


def stock_version(image: str) -> str | None:
    """The version of Ray in one of Ray's own images."""
    stock = _STOCK_IMAGE.search(image)
    return stock["version"] if stock else None
