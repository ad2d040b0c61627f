"""`tf.logging`: Python's own logger named "tensorflow", which writes to standard error."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from logging import DEBUG, ERROR, FATAL, INFO, WARN

__all__ = ["DEBUG", "INFO", "WARN", "ERROR", "FATAL"]
__all__ += ["debug", "info", "warn", "warning", "error", "fatal"]
__all__ += ["log", "vlog", "log_if", "log_every_n", "log_first_n"]
__all__ += ["flush", "get_logger", "get_verbosity", "set_verbosity"]

_logger = logging.getLogger("tensorflow")
if not _logger.hasHandlers():  # or else the program has set up logging in its own way
    _handler = logging.StreamHandler()
    _handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

debug, info, error, fatal = _logger.debug, _logger.info, _logger.error, _logger.critical
warn = warning = _logger.warning
log = vlog = _logger.log
get_verbosity, set_verbosity = _logger.getEffectiveLevel, _logger.setLevel

_calls_from: Counter[tuple[str, int]] = Counter()


def get_logger() -> logging.Logger:
    return _logger


def flush() -> None:
    for handler in _logger.handlers:
        handler.flush()


def log_if(level: int, msg: str, condition: object, *args: object) -> None:
    if condition:
        log(level, msg, *args)


def log_every_n(level: int, msg: str, n: int, *args: object) -> None:
    """Log on the first call from a line, and on every `n`th after it."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: str, n: int, *args: object) -> None:
    """Log on the first `n` calls from a line."""
    log_if(level, msg, _earlier_calls() < n, *args)


def _earlier_calls() -> int:
    caller = sys._getframe(2)
    line = caller.f_code.co_filename, caller.f_lineno
    _calls_from[line] += 1
    return _calls_from[line] - 1
