"""Storing a mail that has arrived, and deciding whether a person wrote it."""

from accounts import scope
from chat import blocking, feed, masking
from chat.channels.email import accounts, bounces, links, set_aside, threads
from chat.channels.email.parsing import Kind, ParsedEmail
from chat.models import EmailKind, EmailMessage

SET_ASIDE_AS = {
    Kind.AUTO_REPLY: EmailKind.OUT_OF_OFFICE,
    Kind.BOUNCE: EmailKind.BOUNCE,
    Kind.LIST: EmailKind.LIST,
    Kind.SPAM: EmailKind.SPAM,
    Kind.OWN: EmailKind.OWN,
    Kind.AUTOMATIC: EmailKind.NOTIFICATION,
}
CUT = " […]"


def stored(message_id: str) -> EmailMessage | None:
    return EmailMessage.first(key=threads.key_for(message_id))


def lock(message_id: str) -> None:
    """The same mail can arrive by two ways at once."""
    scope.lock(f"email/{threads.key_for(message_id)}")


def kind_of(mail: ParsedEmail) -> EmailKind:
    account = accounts.current()
    if mail.kind in SET_ASIDE_AS:
        return SET_ASIDE_AS[mail.kind]
    if not mail.sender:
        return EmailKind.NO_SENDER
    if account and mail.sender == account.address:
        return EmailKind.OWN
    return EmailKind.BLOCKED if blocking.is_blocked(mail.sender) else EmailKind.CUSTOMER


def row_for(mail: ParsedEmail) -> EmailMessage:
    """Unsaved, and with no kind yet. Masking a long mail is slow, so call it before any lock."""
    texts = {name: getattr(mail, name) for name in ("subject", "text", "quoted", "html")}
    return EmailMessage(
        key=threads.key_for(mail.message_id),
        message_id=mail.message_id,
        address=mail.sender,
        sender_name=mail.sender_name,
        **{name: masking.mask(links.without_tokens(text)) for name, text in texts.items()},
    )


def put_aside(row: EmailMessage, mail: ParsedEmail) -> None:
    """It joins no feed, so nothing answers it. It still names the conversation that it is about."""
    if report := mail.bounce:
        if original := bounces.original_for(report.message_ids, report.addresses):
            bounces.record(original, is_permanent=report.is_permanent, reason=report.reason)
            row.conversation_id = original.conversation_id
    elif row.kind != EmailKind.BLOCKED:
        row.conversation = threads.conversation_for(mail.sender, mail.references, mail.subject)
    row.save()
    set_aside.schedule_expiry()


def message_text(row: EmailMessage, file_names: list[str]) -> str:
    """What joins the feed. The row keeps all of a mail that is too long for it."""
    text = row.text.strip() or row.subject or ", ".join(file_names) or row.quoted
    if len(text) > feed.MAX_MESSAGE:
        return text[: feed.MAX_MESSAGE - len(CUT)] + CUT
    return text or CUT.strip()
