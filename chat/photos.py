"""Customers' photos. Each is re-encoded from its pixels, which drops metadata and anything else."""

import asyncio
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import IO
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import scope, uploads
from accounts.errors import Conflict, Invalid, RateLimited, RequestError, TooLarge
from accounts.thread_pool import FairThreadPool
from chat import feed, photo_decoder
from chat.models import Conversation, EventType, Photo
from chat.wording import Chat
from jobs import loop, queue
from jobs.leases import Lease

DELETE_IF_UNUSED = "chat.delete_unused_photo"
MAX_BYTES = 10 * 2**20
MAX_PER_CONVERSATION = 10
MAX_WAIT_SECONDS = 150  # The widget gives up on an upload after 200.
MAX_WAITING = 30  # Each holds a request open. Past this, only a sender's first photo may wait.
UNUSED_AFTER = timedelta(minutes=15)
TOO_LARGE = _("That photo is too large. The limit is 10 MB and 50 megapixels.")
NOT_A_PHOTO = _("That file is not a JPEG, PNG or WebP photo.")
TOO_BUSY = _("That was too many in a short time. Please wait a little.")

_decoders = FairThreadPool("photos", size=2, share=1)
_turns: WeakValueDictionary[tuple[UUID, str], asyncio.Lock] = WeakValueDictionary()
_waiting: set[IO[bytes]] = set()


@dataclass(frozen=True)
class EncodedImage:
    jpeg: bytes
    width: int
    height: int


def reserve() -> Photo:
    """An unsaved photo, whose file is deleted again unless it is attached."""
    photo = Photo(id=uuid4(), tenant_id=scope.current())
    queue.schedule(DELETE_IF_UNUSED, photo.id, at=timezone.now() + UNUSED_AFTER)
    return photo


@contextmanager
def stored(photo: Photo, file: IO[bytes], size: int, *, sender: str) -> Iterator[None]:
    """Re-encode and store a reserved photo, for the block to attach."""
    store(photo, file, size, sender)
    try:
        yield
    except RequestError:
        default_storage.delete(photo.file_name)
        raise
    if not photo.key:  # It was a retry.
        default_storage.delete(photo.file_name)


@scope.outside_transaction
def store(photo: Photo, file: IO[bytes], size: int, sender: str) -> None:
    if size > MAX_BYTES:
        raise TooLarge(TOO_LARGE)
    image = loop.submit(_reencode_in_turn(photo.tenant_id, sender, file)).result()
    photo.width, photo.height = image.width, image.height
    uploads.save(photo.file_name, ContentFile(image.jpeg))


async def _reencode_in_turn(tenant_id: UUID, sender: str, file: IO[bytes]) -> EncodedImage:
    """A sender has one photo in the tenant's queue at a time, so a flood delays only itself."""
    turn = _turns.setdefault((tenant_id, sender), asyncio.Lock())
    if turn.locked() and len(_waiting) >= MAX_WAITING:
        raise RateLimited(TOO_BUSY)
    _waiting.add(file)
    try:
        async with asyncio.timeout(MAX_WAIT_SECONDS), turn:
            return await _decoders.run(tenant_id, partial(_reencode, file))
    except TimeoutError:
        raise RateLimited(TOO_BUSY) from None
    finally:
        _waiting.remove(file)


def _reencode(file: IO[bytes]) -> EncodedImage:
    command = [sys.executable, "-I", photo_decoder.__file__]
    try:
        done = subprocess.run(
            command, input=file.read(), capture_output=True, timeout=MAX_WAIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RateLimited(TOO_BUSY) from None
    if done.returncode == photo_decoder.NOT_A_PHOTO:
        raise Invalid(NOT_A_PHOTO)
    # A negative code is a signal, from the limit on its memory or its CPU time.
    if done.returncode == photo_decoder.TOO_LARGE or done.returncode < 0:
        raise TooLarge(TOO_LARGE)
    if done.returncode:
        raise RuntimeError(f"The photo decoder failed: {done.stderr.decode()[-1000:]}")
    size, _newline, jpeg = done.stdout.partition(b"\n")
    return EncodedImage(jpeg, *map(int, size.split()))


def attach(conversation: Conversation, photo: Photo, key: str) -> None:
    """The same key again adds nothing."""
    conversation.assert_locked()
    earlier = set(conversation.photos.values_list("key", flat=True))
    if key in earlier:
        return
    if len(earlier) >= MAX_PER_CONVERSATION:
        raise Conflict(Chat.TOO_MANY_PHOTOS(count=MAX_PER_CONVERSATION))
    photo.conversation, photo.key = conversation, key
    photo.save()
    _append_event(photo)


def delete_if_unused(lease: Lease) -> None:
    """A crash between storing a photo and attaching it would leave a file that no erasure finds."""
    with scope.tenant(lease.tenant_id):
        is_used = Photo.objects.filter(pk=lease.subject).exists()
    if not is_used:
        default_storage.delete(Photo(id=lease.subject, tenant_id=lease.tenant_id).file_name)


@scope.outside_transaction
def read(photo: Photo) -> bytes:
    with default_storage.open(photo.file_name) as file:
        return bytes(file.read())


def move(source: Conversation, target: Conversation) -> None:
    """Move all photos, even past the photo limit. One customer must own both conversations."""
    source.assert_locked()
    target.assert_locked()
    taken = {photo.key for photo in target.photos.all()}
    for photo in source.photos.all():
        photo.conversation, photo.key = target, photo.id.hex if photo.key in taken else photo.key
        photo.save(update_fields=["conversation", "key"])
        _append_event(photo)


def _append_event(photo: Photo) -> None:
    data = {"id": str(photo.id), "key": photo.key, "width": photo.width, "height": photo.height}
    feed.append(photo.conversation, EventType.PHOTO, data)
