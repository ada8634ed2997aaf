"""Sort a mail's parts into its text, its HTML and its files."""

import io
import mimetypes
import re
from dataclasses import dataclass, field
from email.message import Message

from PIL import JpegImagePlugin, PngImagePlugin
from PIL.GifImagePlugin import GifImageFile

from chat.channels.email import html_bodies, mime
from chat.files import File

# An image in the text that is smaller than either is a logo, an icon or a tracking pixel.
MIN_PHOTO_SIDE = 100
MIN_PHOTO_PIXELS = 60_000
MAX_LOGO_BYTES = 100_000  # Some people write their whole mail inside their signature.
CHARACTERS_PER_TAG = 100  # A tag takes about as long to read.
NOT_FILES = re.compile(
    r"application/(?:x-)?(?:pkcs7|pgp)-signature|application/applefile|text/x-amp-html"
    r"|text/watch-html|message/(?:global-)?delivery-status"
)
# The plain part of some mail is empty, or only says that the mail is in HTML.
STAND_IN = re.compile(r"|.{0,150}(?<![./])\bHTML\b.{0,150}", re.DOTALL)
IMAGE_MARKER = re.compile(r"\[cid:[^\]\s]{1,200}\]|\ufffc")


@dataclass
class Contents:
    text: list[str] = field(default_factory=list)
    html: list[str] = field(default_factory=list)
    files: list[Message] = field(default_factory=list)


def read(message: Message) -> tuple[str, str, tuple[File, ...]]:
    """The whole text, the HTML as it came, and the files."""
    found = _collect(message, [mime.MAX_TEXT_BYTES * 2])
    html = "\n".join(found.html)
    logos = html_bodies.signature_images(html) if found.files else set()
    files = [(part, _file(part)) for part in found.files]
    kept = [file for part, file in files if file.content and not _is_logo(part, file, html, logos)]
    return IMAGE_MARKER.sub("", "\n".join(found.text)), html, tuple(kept)


def _collect(part: Message, room: list[int]) -> Contents:
    """`room` holds how much more text may be read, across all parts."""
    type = part.get_content_type()
    if type.startswith("multipart/") and part.is_multipart():
        found = [_collect(child, room) for child in mime.children(part)]
        texts, pages = [one.text for one in found], [one.html for one in found]
        if type == "multipart/alternative":  # The plainest comes first, and the richest last.
            texts = [text for text in texts if not STAND_IN.fullmatch("".join(text).strip())][
                :1
            ] or texts[-1:]
            pages = [page for page in pages if page][-1:]
        return Contents(
            text=[piece for text in texts for piece in text],
            html=[piece for page in pages for piece in page],
            files=[file for one in found for file in one.files],
        )
    if NOT_FILES.fullmatch(type):
        return Contents()
    # A multipart whose boundary never appears is read as the text that it is.
    is_text = type in ("text/plain", "text/html") or type.startswith("multipart/")
    is_attached = mime.keyword(part, "content-disposition") == "attachment" or _name(part)
    if not is_text or is_attached or room[0] <= 0:
        return Contents(files=[part])
    text = mime.text(part)
    room[0] -= max(len(text), CHARACTERS_PER_TAG * text.count("<"))
    if type == "text/html":
        return Contents(text=[html_bodies.to_text(text)], html=[text])
    return Contents(text=[text])


def _name(part: Message) -> str:
    return mime.parameter(part, "filename", "content-disposition") or mime.parameter(part, "name")


def _file(part: Message) -> File:
    type = part.get_content_type()
    if not re.fullmatch(r"[a-z]+/[a-z0-9.+-]{1,100}", type):
        type = "application/octet-stream"
    name = _name(part) or f"attachment{mimetypes.guess_extension(type) or ''}"
    return File(name, type, mime.content(part))


def _is_logo(part: Message, file: File, html: str, in_signature: set[str]) -> bool:
    if not file.content_type.startswith("image/") or len(file.content) > MAX_LOGO_BYTES:
        return False
    content_id = part.get("content-id", "").strip().strip("<>")
    is_in_text = bool(content_id) and f"cid:{content_id}" in html
    size = _size(file.content)
    if size and max(size) <= 2:
        return is_in_text or mime.keyword(part, "content-disposition") != "attachment"
    is_small = size and (min(size) < MIN_PHOTO_SIDE or size[0] * size[1] < MIN_PHOTO_PIXELS)
    return is_in_text and (content_id in in_signature or bool(is_small))


def _size(content: bytes) -> tuple[int, int] | None:
    """From the header alone. Pixels are decoded only in `photo_decoder`'s own process."""
    for reader in (PngImagePlugin.PngImageFile, JpegImagePlugin.JpegImageFile, GifImageFile):
        try:
            return reader(io.BytesIO(content)).size
        except Exception:  # Pillow raises many types for a damaged file.
            continue
    return None
