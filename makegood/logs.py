"""Log lines, with anything that looks like a key taken out."""

import logging
import os
import re

SECRET_SETTING = re.compile(r"(MAKEGOOD|LANGFUSE)_\w*(KEY|SECRET)|\w+_API_KEY")
SHAPES = (
    r"\b(?:[sr]k_(?:live|test)_|whsec_|mg_|sk-|shp[a-z]{2}_|c[ks]_|AIza)[\w*+/=-]{12,}",
    r"(?<=Bearer )\S+",
    r"(?<=hooks\.slack\.com/)\S+",
    r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)",
)


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        ours = (value for name, value in os.environ.items() if SECRET_SETTING.fullmatch(name))
        exact = [re.escape(part) for value in ours for part in value.split(",") if len(part) >= 8]
        self.secrets = re.compile("|".join([*exact, *SHAPES]))

    def format(self, record: logging.LogRecord) -> str:
        return self.secrets.sub("[hidden]", super().format(record))
