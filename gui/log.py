"""The file in which unexpected errors are recorded."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs

log = logging.getLogger("treewright")


def log_path() -> Path:
    return platformdirs.user_log_path("treewright", False) / "treewright.log"


def start_log() -> None:
    try:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    except OSError:
        return  # Errors then go to standard error.
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
