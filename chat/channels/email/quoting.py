"""Tell what is new in a mail from the history and signature around it.

Hiding a customer's words is worse than showing some history, so whatever is in doubt stays. That
is why this is not mail-parser-reply, which drops all that follows a sign-off or a hyphen, and
answers written between quoted lines.
"""

import re
from itertools import groupby

from chat.channels.email import client_phrases as phrases

MAX_MARKER_LENGTH = 400  # No client's own line is longer, and this bounds the patterns' time.
MAX_SIGNATURE_LINES = 12
CONTEXT_LINES = 3  # Of a quote, kept above the answer to it.

ADDRESS = re.compile(r"\w@[\w-]+\.\w")
TIME = re.compile(r"\d[:h]\d\d")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|\d[./]\d\d?[./]\d\d")
RULE = re.compile(r"[-_=*—]{8,}")
INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2066-\u2069]")
POSTSCRIPT = re.compile(r"p\.? ?[sd]\b|追伸|ملاحظة", re.IGNORECASE)


def split(body: str, *, is_reply: bool, is_forward: bool) -> tuple[str, str]:
    """The new text, and what was folded away. What a customer forwards counts as new."""
    lines = body.split("\n")
    bare = [" ".join(INVISIBLE.sub("", line[:MAX_MARKER_LENGTH]).split()) for line in lines]
    forward = next((n for n, line in enumerate(bare) if phrases.FORWARD.fullmatch(line)), None)
    end = _history_start(bare[:forward])
    if (end is None and forward is not None) or is_forward:
        return _tidy(lines), ""
    if end is None or not _has_reply_above(bare[:end]):
        end = len(lines)

    folded = set(range(end, len(lines)))
    quotes = _quotes(bare[:end])
    in_quotes = {n for _start, quote in quotes for n in quote}
    in_quotes.update(n for start, quote in quotes for n in range(start, quote.start))
    for is_quoted, run in groupby(range(end), in_quotes.__contains__):
        if not is_quoted:
            folded.update(_signature(lines, bare, list(run)))
    own = [n for n in range(end) if bare[n] and n not in in_quotes and n not in folded]
    context = set()
    for start, quote in quotes:
        is_answered = bool(own) and own[-1] > quote.start
        if start == quote.start and (is_answered or not is_reply) and len(quotes) == 1:
            continue  # The customer quoted it on purpose.
        if start < quote.start or is_reply:
            folded.update(range(start, quote.stop))
        if is_answered and len(quotes) > 1:
            context.update(_last_paragraph(bare, quote))

    kept = [line if n not in folded or n in context else "" for n, line in enumerate(lines)]
    return _tidy(kept), _tidy([line if n in folded else "" for n, line in enumerate(lines)])


def _tidy(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


def _history_start(bare: list[str]) -> int | None:
    """Where the earlier mail begins, for clients that do not mark each of its lines."""
    for n, line in enumerate(bare):
        if not line or line.startswith(">"):
            continue
        if phrases.ORIGINAL.fullmatch(line) or _is_header_block(bare, n):
            start = n
        elif (found := _attribution(bare, n, before_quote=False)) is not None:
            start = found
        else:
            continue
        if next((one for one in bare[n + 1 : n + 6] if one), "").startswith(">"):
            continue
        above = next((k for k in range(start - 1, max(start - 4, -1), -1) if bare[k]), None)
        return above if above is not None and RULE.fullmatch(bare[above]) else start
    return None


def _is_header_block(bare: list[str], n: int) -> bool:
    """From, Sent, To and Subject. A parcel's From and To have no subject, and no time."""
    if not phrases.FROM.match(bare[n]):
        return False
    block = [line for line in bare[n + 1 : n + 12] if line][:6]
    has_subject = any(phrases.SUBJECT.match(line) for line in block)
    dates = [line for line in block if phrases.DATE.match(line)]
    has_address = bool(ADDRESS.search(bare[n]))
    return has_subject + bool(dates) + (has_address and any(map(TIME.search, dates))) >= 2


def _has_reply_above(above: list[str]) -> bool:
    """If not, the customer wrote below the history or inside it, where nothing marks their text."""
    own = [line for line in above if line and not phrases.SENT_FROM.fullmatch(line)]
    return bool(own) and not any(map(phrases.ANSWERS_BELOW.search, own))


def _attribution(bare: list[str], last: int, *, before_quote: bool) -> int | None:
    """The first line of the "On Monday, Ann wrote:" that ends on line `last`, if one does."""
    if before_quote and phrases.ORIGINAL.fullmatch(bare[last]):
        return last
    if not bare[last].endswith((":", "：", "wrote", "---")):
        return None
    found, text = None, ""
    for first in range(last, max(last - 3, -1), -1):
        if not bare[first] or bare[first].startswith(">"):
            break
        text = f"{bare[first]} {text}"
        is_dated = bool(YEAR.search(text) and TIME.search(text))
        says_wrote, has_address = bool(phrases.WROTE.search(text)), bool(ADDRESS.search(text))
        opens = bool(phrases.ATTRIBUTION_START.match(text))
        if not before_quote:
            if opens and is_dated and has_address and (says_wrote or text.endswith(">: ")):
                return first
        elif opens and (is_dated or (says_wrote and YEAR.search(text))):
            return first
        elif first == last and (has_address or (says_wrote and len(text.split()) <= 4)):
            found = first  # Unless its date is on a line above.
        elif first == last and says_wrote and is_dated:
            return first
    return found


def _quotes(bare: list[str]) -> list[tuple[int, range]]:
    """Each run of quoted lines, with the line on which its attribution starts, or else itself."""
    runs: list[range] = []
    previous_is_quoted = False
    for n, line in enumerate(bare):
        if not line:
            continue
        # ">5 days late" is a comparison.
        is_quoted = line.startswith(">") and (previous_is_quoted or not line[1:2].isdigit())
        if is_quoted:
            runs.append(range(runs.pop().start if previous_is_quoted else n, n + 1))
        previous_is_quoted = is_quoted
    found = []
    for run in runs:
        above = next((k for k in range(run.start - 1, max(run.start - 5, -1), -1) if bare[k]), None)
        start = None if above is None else _attribution(bare, above, before_quote=True)
        found.append((run.start if start is None else start, run))
    return found


def _last_paragraph(bare: list[str], quote: range) -> list[int]:
    paragraph: list[int] = []
    for n in reversed(quote):
        if bare[n].strip("> "):
            paragraph.append(n)
        elif paragraph:
            break
    return paragraph[:CONTEXT_LINES]


def _signature(lines: list[str], bare: list[str], run: list[int]) -> list[int]:
    """The signature's lines, in a run of the customer's own. A sign-off and a name are not one."""
    written = [n for n in run if bare[n]]
    found = [n for n in written if phrases.SENT_FROM.fullmatch(bare[n])]
    ending = written[-MAX_SIGNATURE_LINES - 1 :]
    dashes = next((n for n in ending if bare[n] == "--"), None)
    if dashes is None or (dashes == written[0] and run[0] == 0):
        return found
    below = [bare[n] for n in ending if n > dashes]
    if any(line.endswith(("?", "？", "؟")) or POSTSCRIPT.match(line) for line in below):
        return found
    # Clients put a space after the dashes. People who divide their text with them do not.
    if lines[dashes] != "-- " and any(map(_is_sentence, below)):
        return found
    return [*found, *range(dashes, written[-1] + 1)]


def _is_sentence(line: str) -> bool:
    words = len(line.split())
    return words >= 9 or line.endswith("。") or (words >= 4 and line.endswith((".", "!")))
