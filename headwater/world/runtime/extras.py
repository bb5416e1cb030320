"""Import the libraries of the gis extra."""

import importlib
from typing import Any

from headwater.errors import HeadwaterError


class MissingExtra(HeadwaterError):
    """The error for work that needs a library which is not installed."""


def gis_library(name: str, work: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingExtra(f"{work} needs the gis extra: pip install 'headwater[gis]'") from None
