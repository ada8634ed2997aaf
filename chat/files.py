from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    """A file as it arrived. Its name and type are whatever its sender said."""

    name: str
    content_type: str
    content: bytes = field(repr=False)
