"""Reporting an error of our own as ours, with a traceback that is safe to pass on."""

import logging
import traceback

from trackswitch.config.address import Address, redact

REASON = "internal_error"
log = logging.getLogger(__name__)


def describe_bug(error: Exception) -> str:
    return f"trackswitch itself failed with {type(error).__name__}: this is a bug, and the log has its traceback"


def log_bug(error: Exception, doing: str, address: Address | None = None) -> None:
    """An error's text may hold the address or any part of it, and so the password."""
    parts = traceback.format_exception(error)
    text = "".join(redact(address.conceal(part) if address else part) for part in parts)
    log.error("a bug in trackswitch, met while %s:\n%s", doing, text.rstrip())
