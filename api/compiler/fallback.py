"""What a front end does with a program that hloom cannot take."""

import logging
import os

from hloom.dialect.errors import UnsupportedError

_warned: set[str] = set()


def fall_back(cause: Exception, runner: str) -> None:
    """Say, once, that `runner` runs the program instead. `cause` names the op and its line.

    Raises:
        UnsupportedError: `HLOOM_FALLBACK` is 0.
    """
    if os.environ.get("HLOOM_FALLBACK") == "0":
        if isinstance(cause, UnsupportedError):
            raise cause
        raise UnsupportedError(str(cause)) from cause
    message = f"hloom: {cause}; running on {runner} instead"
    if message not in _warned:
        _warned.add(message)
        # Not through `warnings`: a program that makes errors of those must still run.
        logging.getLogger("hloom").warning("%s", message)
