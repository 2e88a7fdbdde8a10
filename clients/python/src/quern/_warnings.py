"""Issues the warnings of the daemon's responses through Python's `warnings` module."""

import functools
import inspect
import os
import warnings
from typing import Any

from quern.errors import QuernWarning

_PACKAGE = os.path.dirname(__file__) + os.sep


@functools.cache
def _layout(descriptor: Any) -> tuple[bool, tuple[str, ...]]:
    """Whether a message has warnings, and its events that do, as a stream's response has them."""
    events = (field for oneof in descriptor.oneofs for field in oneof.fields if field.message_type)
    nested = (field.name for field in events if "warnings" in field.message_type.fields_by_name)
    return "warnings" in descriptor.fields_by_name, tuple(nested)


def issue(response: Any, issued: set[str] | None = None) -> Any:
    """Returns the response. The warnings point at the line that called this package.

    Args:
        issued: The warnings of a stream so far, which its last message may repeat.
    """
    has_own, events = _layout(response.DESCRIPTOR)
    texts = list(response.warnings) if has_own else []
    for event in events:
        texts += getattr(response, event).warnings
    if texts:
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_code.co_filename.startswith(_PACKAGE):
            frame, level = frame.f_back, level + 1
        issued = set() if issued is None else issued
        for text in texts:
            if text not in issued:
                issued.add(text)
                warnings.warn(text, QuernWarning, stacklevel=level)
    return response
