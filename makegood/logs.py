"""Log lines, with anything that looks like a key taken out."""

import json
import logging
import os
import re
from datetime import UTC, datetime

from accounts import logs

SECRET_SETTING = re.compile(r"(MAKEGOOD|LANGFUSE)_\w*(KEY|SECRET|TOKEN)|\w+_(API|ACCESS)_KEY")
SECRET_PATTERNS = (
    r"\b(?:[sr]k_(?:live|test)_|whsec_|mg_|sk-|shp[a-z]{2}_|c[ks]_|AIza)[\w*+/=-]{12,}",
    r"(?<=Bearer )\S+",
    r"(?<=hooks\.slack\.com/)\S+",
    r"(?<=/requests/)\S+",
    r"(?<=/join/)\S+|(?<=/reset/key/)\S+",
    r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)",
)


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        configured = (value for name, value in os.environ.items() if SECRET_SETTING.fullmatch(name))
        exact = [
            re.escape(part) for value in configured for part in value.split(",") if len(part) >= 8
        ]
        self.secrets = re.compile("|".join([*exact, *SECRET_PATTERNS]))

    def format(self, record: logging.LogRecord) -> str:
        return self.secrets.sub("[hidden]", super().format(record))


class JsonFormatter(Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **logs.ids_for(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps({name: self.secrets.sub("[hidden]", text) for name, text in line.items()})
