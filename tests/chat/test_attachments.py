import io
import zipfile

import pytest

from accounts import uploads
from accounts.errors import Invalid
from chat import attachments, feed, files, photos
from chat.files import File
from chat.models import Attachment, Author
from operations.privacy import customers
from tests.support.records import picture

INVOICE = File("invoice.pdf", "application/pdf", b"%PDF-1.7 invoice")


def receive(shop, conversation, *given):
    prepared = attachments.prepare(shop.id, given)
    with shop.scope():
        conversation = feed.lock(conversation.id)
        listing = attachments.attach(conversation, prepared)
        return feed.post_message(conversation, Author.CUSTOMER, "Here", **listing)


def outcomes(event):
    return [
        (one["name"], one.get("problem") or ("photo" if "photo_id" in one else "file"))
        for one in event.data["files"]
    ]


def stored(shop):
    return list(uploads.list_files(f"{shop.id}/attachments/"))


def test_images_become_photos_and_what_is_not_kept_is_named(still_shop, monkeypatch):
    monkeypatch.setattr(attachments, "MAX_BYTES", 100_000)
    monkeypatch.setattr(attachments, "MAX_PER_MESSAGE", 3)
    conversation = still_shop.conversation()
    event = receive(
        still_shop,
        conversation,
        File("IMG_1", "application/octet-stream", picture(size=(64, 48))),
        File("cut.jpg", "image/jpeg", picture()[:900]),
        File("photo\u202egpj.exe ", "image/jpeg", b"MZ"),
        File("film.mov", "video/quicktime", bytes(100_001)),
        INVOICE,
        File("more.txt", "text/plain", b"more"),
    )
    assert outcomes(event) == [
        ("IMG_1", "photo"),
        ("cut.jpg", "file"),
        ("photogpj.exe", "program"),
        ("film.mov", "too_large"),
        ("invoice.pdf", "file"),
        ("more.txt", "too_many"),
    ]
    with still_shop.scope():
        invoice = conversation.attachments.get(name=INVOICE.name)
        assert [(one.width, one.height) for one in conversation.photos.all()] == [(64, 48)]
    assert attachments.read(invoice) == INVOICE.content


def test_a_photo_that_comes_again_takes_no_more_room(still_shop, monkeypatch):
    monkeypatch.setattr(photos, "MAX_PER_CONVERSATION", 1)
    conversation = still_shop.conversation()
    one, other = (File("a.jpg", "image/jpeg", picture(size=(n, n))) for n in (8, 9))
    first, again, past = (receive(still_shop, conversation, file) for file in (one, one, other))
    assert again.data["files"] == first.data["files"]
    assert outcomes(past) == [("a.jpg", "photos_full")]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("C:\\Users\\ann\\Beleg März.pdf", "Beleg März.pdf"),
        ('../a\r\n"b".txt', "ab.txt"),
        ("..", "attachment"),
        ("x" * 500 + ".pdf", "x" * 116 + ".pdf"),
    ],
)
def test_a_name_is_made_safe_to_save_under(given, kept):
    assert files.clean_name(given) == kept


def test_files_that_no_message_took_are_deleted(still_shop):
    shop, conversation = still_shop, still_shop.conversation()
    [sent] = receive(shop, conversation, INVOICE).data["files"]
    [crashed] = attachments.prepare(shop.id, [INVOICE])
    unsent = attachments.upload(conversation.id, "label.pdf", b"%PDF", by=shop.owner)
    assert len(stored(shop)) == 3
    for subject in (sent["id"], crashed.outcome.id, unsent.id):
        shop.do_job(attachments.DELETE_IF_UNUSED, subject, attachments.delete_if_unused)
    assert stored(shop) == [f"{shop.id}/attachments/{sent['id']}"]
    with shop.scope():
        assert str(Attachment.find().id) == sent["id"]


def test_an_upload_goes_only_with_its_own_writer_and_conversation(still_shop):
    shop, colleague = still_shop, still_shop.member()
    mine, other = shop.conversation(), shop.conversation()
    upload = attachments.upload(mine.id, "label.pdf", b"%PDF", by=shop.owner)
    for conversation, member in ((other, shop.owner), (mine, colleague)):
        with pytest.raises(Invalid, match="no longer there"), shop.scope():
            attachments.attach_uploads(feed.lock(conversation.id), [upload.id], by=member)


def test_a_customers_export_has_their_files(still_shop):
    conversation = still_shop.conversation()
    [entry] = receive(still_shop, conversation, INVOICE).data["files"]
    with still_shop.scope():
        chunks = customers.export(conversation.customer, by=still_shop.owner)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(chunks)))
    assert archive.read(f"attachments/{entry['id']}") == INVOICE.content
