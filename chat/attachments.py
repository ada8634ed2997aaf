"""The files of a message. A customer's images become photos, and the rest is kept as it came.

To take in a customer's message:

    prepared = attachments.prepare(tenant_id, files)  # Outside any transaction.
    ...  # Then, under the conversation's lock:
    listing = attachments.attach(conversation, prepared)
    feed.post_message(conversation, Author.CUSTOMER, text, **listing)

The event's `files` then has an entry for each file, with its `name` and one of: `id`, `size` and
`content_type` (an `Attachment`); `photo_id`; or `problem`, the reason why it was not kept.
A file that is prepared and never attached is deleted again, so a failure needs no cleaning up.
"""

import hashlib
import io
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models
from django.utils import timezone

from accounts import members, scope, uploads
from accounts.errors import Invalid, TooLarge
from accounts.models import Member, Role
from chat import feed, files, photos
from chat.files import File
from chat.models import Attachment, Conversation, Mode, Photo
from jobs import queue
from jobs.leases import Lease

DELETE_IF_UNUSED = "chat.delete_unused_attachment"
UNUSED_AFTER = timedelta(minutes=15)
UNSENT_AFTER = timedelta(days=3)  # A reply can wait over a weekend.
MAX_BYTES = 25 * 2**20
MAX_PER_MESSAGE = 20
MAX_PER_CONVERSATION = 100
MAX_DECODING_SECONDS = 60  # For one message. Its later images are kept as plain files.
# Most mail servers take 20 MB, and base64 adds a third.
MAX_REPLY_BYTES = 14 * 2**20
MAX_PER_REPLY = 10

Listing = dict[str, list[dict[str, Any]]]


class Problem(models.TextChoices):
    TOO_LARGE = "too_large", f"it is larger than {MAX_BYTES // 2**20} MB"
    PROGRAM = "program", "it is a program"
    TOO_MANY = "too_many", f"a message keeps at most {MAX_PER_MESSAGE} files"
    FULL = "full", f"a conversation keeps at most {MAX_PER_CONVERSATION} files"
    PHOTOS_FULL = (
        "photos_full",
        f"a conversation keeps only {photos.MAX_PER_CONVERSATION} photos",
    )


@dataclass(frozen=True)
class PreparedFile:
    name: str
    outcome: Photo | Attachment | Problem  # A row is stored, and not yet saved.
    digest: str = ""


@scope.outside_transaction
def prepare(tenant_id: UUID, given: Iterable[File], *, sender: str = "email") -> list[PreparedFile]:
    """Store a customer's files. No file is a reason to refuse its message.

    It raises only what is worth a retry: `RateLimited` if the photo decoder is busy, and
    `Unavailable` if the disk is full. Each `sender` has one photo being decoded at a time.
    """
    prepared: list[PreparedFile] = []
    kept = photo_count = 0
    deadline = time.monotonic() + MAX_DECODING_SECONDS
    for file in given:
        name = files.clean_name(file.name)
        if problem := _problem(name, len(file.content), kept):
            prepared.append(PreparedFile(name, problem))
            continue
        has_room = photo_count < photos.MAX_PER_CONVERSATION and time.monotonic() < deadline
        photo = _store_photo(tenant_id, file, sender) if has_room else None
        row = photo or _store(tenant_id, name, file.content)
        prepared.append(PreparedFile(name, row, hashlib.sha256(file.content).hexdigest()))
        kept, photo_count = kept + 1, photo_count + bool(photo)
    return prepared


def _problem(name: str, size: int, kept: int) -> Problem | None:
    if files.is_program(name):
        return Problem.PROGRAM
    if size > MAX_BYTES:
        return Problem.TOO_LARGE
    return Problem.TOO_MANY if kept >= MAX_PER_MESSAGE else None


def _store_photo(tenant_id: UUID, file: File, sender: str) -> Photo | None:
    if not files.may_be_photo(file):
        return None
    with scope.tenant(tenant_id):
        photo = photos.reserve()
    try:
        photos.store(photo, io.BytesIO(file.content), len(file.content), sender)
    except (Invalid, TooLarge):
        return None
    return photo


def _store(tenant_id: UUID, name: str, content: bytes) -> Attachment:
    row = Attachment(
        tenant_id=tenant_id, name=name, content_type=files.type_for(name), size=len(content)
    )
    with scope.tenant(tenant_id):
        queue.schedule(DELETE_IF_UNUSED, row.id, at=timezone.now() + UNUSED_AFTER)
    uploads.save(row.file_name, ContentFile(content))
    return row


def attach(conversation: Conversation, prepared: Sequence[PreparedFile]) -> Listing:
    """Call this just before posting the message, and add the result to its event's data.

    Each new photo gets its own event, as in the widget. One that the conversation already has, as
    when a reply quotes it, is not added again. If `has_photo(listing)`, the caller owes the
    `photo_requests.on_photo` that any new photo does.
    """
    conversation.assert_locked()
    entries = [{"name": one.name} | _attach_one(conversation, one) for one in prepared]
    return {"files": entries} if entries else {}


def _attach_one(conversation: Conversation, file: PreparedFile) -> dict[str, Any]:
    match file.outcome:
        case Photo() as photo:
            known = dict(conversation.photos.values_list("key", "id"))
            if file.digest not in known:
                if len(known) >= photos.MAX_PER_CONVERSATION:
                    return {"problem": Problem.PHOTOS_FULL.value}
                photos.attach(conversation, photo, file.digest)
            return {"photo_id": str(known.get(file.digest, photo.id))}
        case Attachment() as row:
            if conversation.attachments.filter(member=None).count() >= MAX_PER_CONVERSATION:
                return {"problem": Problem.FULL.value}
            row.conversation = conversation
            row.save()
            return _entry(row)
        case problem:
            return {"problem": problem.value}


def _entry(row: Attachment) -> dict[str, Any]:
    return {"id": str(row.id), "name": row.name, "size": row.size, "content_type": row.content_type}


def has_photo(listing: Listing) -> bool:
    return any("photo_id" in entry for entry in listing.get("files", ()))


@scope.outside_transaction
def upload(conversation_id: UUID, name: str, content: bytes, *, by: Member) -> Attachment:
    """Store a file for a reply not yet sent. Only a customer's images are photos."""
    members.require_role(by, Role.STAFF)
    name = files.clean_name(name)
    if files.is_program(name):
        raise Invalid(f"{name} is a program, which mail servers refuse.")
    if not content:
        raise Invalid(f"{name} is empty.")
    if len(content) > MAX_REPLY_BYTES:
        raise TooLarge(f"{name} is larger than {MAX_REPLY_BYTES // 2**20} MB.")
    with scope.tenant(by.tenant_id):
        Conversation.find(pk=conversation_id, mode=Mode.LIVE, erased_at=None)
    row = _store(by.tenant_id, name, content)
    with scope.tenant(by.tenant_id):
        row.conversation, row.member, row.is_sent = feed.lock(conversation_id), by, False
        if row.conversation.erased_at:
            raise Invalid("This conversation has been erased.")
        row.save()
        queue.schedule(DELETE_IF_UNUSED, row.id, at=timezone.now() + UNSENT_AFTER)
    return row


def attach_uploads(conversation: Conversation, ids: Sequence[UUID], *, by: Member) -> Listing:
    """Like `attach`, for a reply and the files that its writer uploaded."""
    conversation.assert_locked()
    if not ids:
        return {}
    unsent = conversation.attachments.filter(pk__in=ids, member=by, is_sent=False)
    rows = list(unsent.order_by("created_at"))
    if len(rows) < len(set(ids)):
        raise Invalid("An attachment is no longer there. Remove it, and attach it again.")
    if len(rows) > MAX_PER_REPLY or sum(row.size for row in rows) > MAX_REPLY_BYTES:
        megabytes = MAX_REPLY_BYTES // 2**20
        raise Invalid(f"A reply takes at most {MAX_PER_REPLY} files, of {megabytes} MB in all.")
    unsent.update(is_sent=True)
    return {"files": [_entry(row) for row in rows]}


@scope.outside_transaction
def read(attachment: Attachment) -> bytes:
    with default_storage.open(attachment.file_name) as file:
        return bytes(file.read())


def delete_if_unused(lease: Lease) -> None:
    """For a crash between storing a file and attaching it, and a reply that was never sent."""
    with scope.tenant(lease.tenant_id):
        if row := Attachment.first(pk=lease.subject):
            feed.lock(row.conversation_id)
            Attachment.objects.filter(pk=row.pk, is_sent=False).delete()
        is_used = Attachment.objects.filter(pk=lease.subject).exists()
    if not is_used:
        default_storage.delete(Attachment(id=lease.subject, tenant_id=lease.tenant_id).file_name)
