"""A mail's structure, headers and character sets, read within limits.

This uses the standard library's `compat32` policy. Its newer header parser raises on some of the
malformed headers that real mail has, and takes quadratic time on others.
"""

import binascii
import email.errors
import email.header
import email.utils
import re
from contextlib import suppress
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from itertools import count
from typing import Any

import turbohtml
from turbohtml.detect import detect

from accounts import emails
from accounts.errors import Invalid

MAX_BYTES = 36 * 2**20  # 25 MB of files, the most that Gmail sends, after base64.
MAX_LINES = 700_000  # The parser's time goes by lines.
MAX_PARTS = 200
MAX_DEPTH = 15
MAX_HEADERS = 1000  # In one part.
MAX_HEADER_LENGTH = 4000  # The rest is ignored.
MAX_PARAMETERS = 50
MAX_TEXT_BYTES = 2**20  # Of one body. The rest is ignored.
# Mail uses these, and browsers do not.
MAIL_ONLY_CHARSETS = {"utf-7", "unicode-1-1-utf-7", "iso-2022-kr", "hz-gb-2312", "cp932", "cp850"}

ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,500}>")
UNSTORABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff\ufeff]")
# With these, a name can be made to read as another: "photo\u202egpj.exe".
DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")


class RawHeaders(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        if name.lower().startswith("content-"):  # Reading parameters takes quadratic time.
            value = ";".join(value.split(";", MAX_PARAMETERS)[:MAX_PARAMETERS])
        is_newest_last = name.lower() == "references"
        return name, value[-MAX_HEADER_LENGTH:] if is_newest_last else value[:MAX_HEADER_LENGTH]

    def header_fetch_parse(self, name: str, value: str) -> str:
        """Bytes beyond ASCII stay as they came, for `decode_words` to read."""
        return value


def load(raw: bytes) -> Message:
    """Parse a mail, stopping as soon as it passes a limit."""
    if len(raw) > MAX_BYTES:
        raise Invalid(f"The email is larger than {MAX_BYTES // 2**20} MB.")
    if raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n") > MAX_LINES:
        raise Invalid(f"The email has more than {MAX_LINES:,} lines.")
    parts = count(1)

    class Part(Message):
        depth = 0

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if payload.depth > MAX_DEPTH:
                raise Invalid(f"The email's parts are nested more than {MAX_DEPTH} deep.")
            if next(parts) > MAX_PARTS:
                raise Invalid(f"The email has more than {MAX_PARTS} parts.")
            super().attach(payload)

        def set_raw(self, name: str, value: str) -> None:
            if len(self) >= MAX_HEADERS:
                raise Invalid(f"The email has more than {MAX_HEADERS:,} headers.")
            super().set_raw(name, value)

    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    try:
        message = BytesParser(Part, policy=RawHeaders()).parsebytes(raw)
    except (TypeError, ValueError):  # From a boundary that is encoded, and wrongly.
        raise Invalid("The email's Content-Type cannot be read.") from None
    if not message.keys():
        raise Invalid("That is not an email: it has no headers.")
    return message


def children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def keyword(part: Message, name: str) -> str:
    """A header's first word, in lower case."""
    return re.split(r"[\s;(]", part.get(name, "").strip().lower(), maxsplit=1)[0]


def parameter(part: Message, name: str, header: str = "content-type") -> str:
    try:
        value = part.get_param(name, "", header)
    except (TypeError, ValueError):  # Its sections are misnumbered.
        return ""
    if isinstance(value, tuple):  # RFC 2231.
        content = email.utils.unquote(value[2]).encode("latin-1", "ignore")
        return one_line(decode(content, value[0] or ""))
    return decode_words(value)


def header(part: Message, name: str) -> str:
    return decode_words(part.get(name, ""), parameter(part, "charset"))


def decode_words(value: str, charset: str = "") -> str:
    """A header as text, whether it has encoded words or bare bytes."""
    text = decode(value.encode("utf-8", "surrogateescape"), charset)
    return one_line(ENCODED_WORDS.sub(_decode_run, " ".join(text.split())))


def _decode_run(words: re.Match[str]) -> str:
    """Neighbouring words are decoded together, because some clients split a character."""
    try:
        pieces = email.header.decode_header(words[0])
    except email.errors.HeaderParseError:
        return words[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, (charset or "").partition("*")[0])
        for piece, charset in pieces
    )


def one_line(text: str) -> str:
    return " ".join(DIRECTION_OVERRIDES.sub("", text).split())


def addresses(part: Message, *names: str) -> list[tuple[str, str]]:
    """Each name and address in these headers. An address that is not valid is empty."""
    values = [" ".join(value.split()) for name in names for value in part.get_all(name, [])[:10]]
    try:
        found = email.utils.getaddresses(values)
    except RecursionError:  # Comments within comments.
        return []
    charset = parameter(part, "charset")
    return [(decode_words(name, charset), address(given)) for name, given in found if name or given]


def address(text: str) -> str:
    try:
        return emails.normalise(text.encode("utf-8", "surrogateescape").decode())
    except ValueError:
        return ""


def message_ids(value: str) -> list[str]:
    """Each id, in angle brackets. Some clients leave those out, or fold an id over two lines."""
    joined = "".join(value.split())
    bare = value.strip() if "@" in value else ""
    return MESSAGE_ID.findall(joined) or MESSAGE_ID.findall(f"<{bare}>")


def content(part: Message) -> bytes:
    """A part's bytes, without its transfer encoding."""
    if part.is_multipart():  # An attached mail.
        return b"".join(map(_serialise, children(part)))
    if encoding := keyword(part, "content-transfer-encoding"):
        part.replace_header("content-transfer-encoding", encoding)  # It must match exactly.
    payload = part.get_payload(decode=True)
    if any(isinstance(one, email.errors.InvalidBase64LengthDefect) for one in part.defects):
        with suppress(binascii.Error):  # It was cut short, one character into a group.
            return binascii.a2b_base64(bytes(payload).rstrip(b"=")[:-1])
    return payload if isinstance(payload, bytes) else b""


def _serialise(message: Message) -> bytes:
    try:
        return message.as_bytes(policy=Compat32(max_line_length=None))
    except (email.errors.MessageError, LookupError, TypeError, ValueError):
        return b"\n".join(content(part) for part in message.walk() if not part.is_multipart())


def text(part: Message) -> str:
    decoded = decode(content(part)[:MAX_TEXT_BYTES], parameter(part, "charset"))
    lines = re.sub("\r\n|[\r\f\x85\u2028\u2029]", "\n", decoded)
    if parameter(part, "format").lower() == "flowed":
        return _unflow(lines, deletes_space=parameter(part, "delsp").lower() == "yes")
    return lines


def _unflow(flowed: str, *, deletes_space: bool) -> str:
    """Join the lines that the sender's client wrapped (RFC 3676)."""
    pieces: list[str] = []
    open_depth = None
    for line in flowed.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if depth != open_depth or words == "-- ":
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        continues = words.endswith(" ") and words != "-- "
        pieces.append(words[:-1] if continues and deletes_space else words)
        open_depth = depth if continues else None
    return "".join(pieces)[1:]


def decode(data: bytes, charset: str = "") -> str:
    """Text that the database can store. A charset that is missing or wrong is detected."""
    charset = charset.strip().lower()
    if data.isascii() and b"\x1b" not in data and not charset.startswith(("utf-1", "unicode")):
        codec = charset if charset in MAIL_ONLY_CHARSETS else "ascii"
    else:
        found = detect(data)
        is_certain = found.bom or (found.encoding == "UTF-8" and not data.isascii())
        codec = (not is_certain and _codec(charset)) or found.codec or "utf-8"
    return UNSTORABLE.sub("", data.decode(codec, "replace"))


def _codec(charset: str) -> str:
    """As a browser reads the label: "ISO-8859-1" and "Shift_JIS" mean Windows's larger sets."""
    if charset in MAIL_ONLY_CHARSETS:
        return charset
    if charset in ("", "ascii", "us-ascii"):
        return ""
    try:
        return f"whatwg-{turbohtml.parse(b'', encoding=charset).encoding}".lower()
    except (LookupError, ValueError):
        return ""
