"""A file that came with a message, and which files are kept."""

import mimetypes
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from chat import masking

MAX_NAME_LENGTH = 120
# What Windows, macOS or Android runs when it is opened.
PROGRAMS = re.compile(
    r"\.(?:apk|app|appx|bat|chm|cmd|com|command|cpl|dll|dmg|exe|hta|img|iso|jar|jse?|lnk|msc|msi"
    r"|msix|msp|pif|pkg|ps1|reg|scf|scr|sh|url|vbe|vbs|vhdx?|wsf|wsh|xll)$",
    re.IGNORECASE,
)
# Paths, control characters, and the marks that make "photo<U+202E>gpj.exe" read as a photo.
UNSAFE = re.compile('[\0-\x1f\x7f-\x9f<>:"|?*\u200e\u200f\u202a-\u202e\u2066-\u2069]')


@dataclass(frozen=True)
class File:
    """A file as it arrived. Its name and type are whatever its sender said."""

    name: str
    content_type: str
    content: bytes = field(repr=False)


def clean_name(name: str) -> str:
    """A name that is safe to show and to save under. A long one keeps its extension."""
    last = UNSAFE.sub("", name).replace("\\", "/").rpartition("/")[2].strip(" .")
    path = PurePosixPath(last or "attachment")
    suffix = path.suffix[:20]
    return masking.mask(path.stem[: MAX_NAME_LENGTH - len(suffix)]) + suffix


def is_program(name: str) -> bool:
    return bool(PROGRAMS.search(name))


def type_for(name: str) -> str:
    type, compression = mimetypes.guess_type(name)
    return type if type and not compression else "application/octet-stream"


def may_be_photo(file: File) -> bool:
    """By its first bytes, since mail programs often call a photo `application/octet-stream`."""
    is_webp = file.content[:4] == b"RIFF" and file.content[8:12] == b"WEBP"
    return is_webp or file.content.startswith((b"\xff\xd8\xff", b"\x89PNG"))
