"""Keeping a thread alive through errors of our own."""

import logging
import math
import time

QUIET_S = 60.0
log = logging.getLogger(__name__)


class ErrorLog:
    """`with errors:` logs an exception and goes on. Each type is logged once a minute, as it may come every frame."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._logged_at: dict[type, float] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if not isinstance(error, Exception):
            return False
        if (now := time.monotonic()) - self._logged_at.get(type(error), -math.inf) >= QUIET_S:
            self._logged_at[type(error)] = now
            log.error("%s met an error, and goes on", self._owner, exc_info=error)
        return True
