"""The thread and the composer, over HTTP. The browser's part is among the journeys."""

import pytest
import turbohtml

from accounts.models import User
from chat import notes
from chat.models import Bounce, Conversation, SavedReply
from runs.conversations import email_intake
from tests.support.parcels import parcel, shipped
from tests.support.records import ALICE, BOB, picture
from tests.support.rich_mail import mail_with

HTMX = {"HX-Request": "true"}


def named(member, name):
    User.objects.filter(pk=member.user_id).update(name=name)
    return member


def upload(desk, path, name, content):
    address = f"/t/{desk.shop.slug}/{path}attach/"
    files = {"file": (name, content)}
    return desk.shop.site.http.post(address, headers=desk.headers | HTMX, files=files)


def test_a_mail_shows_what_is_new_and_keeps_the_rest_a_click_off(shop):
    raw = mail_with(
        "<p>It is <b>cracked</b><img src='https://t.example/p'><blockquote>Sorry</blockquote>",
        {"lamp.jpg": picture(), "page.html": b"<script>x()</script>", "run.exe": b"MZ"},
    )
    conversation_id, desk = email_intake.receive(shop.id, raw), shop.desk(shop.member("viewer"))
    with shop.scope():
        Bounce(conversation_id=conversation_id, address=ALICE, is_permanent=True).save()
    page = turbohtml.parse(desk.get(f"conversations/{conversation_id}/").text)
    [mail] = page.select(".mail")
    shown = [one.text.strip() for one in mail.select(".subject, .verbatim, .not-kept")]
    assert shown == [
        "Re: My lamp",
        "It is cracked",
        "run.exe was not kept, because it is a program.",
        "> Sorry",
    ]
    assert (len(mail.select("img")), len(page.select("#transcript img"))) == (1, 1)
    assert "Email · Today" in " ".join(page.select(".byline")[0].text.split())
    assert f"Your email to {ALICE} was not delivered" in page.select("#transcript")[0].text

    file, original = (desk.get(one.attr("href")) for one in mail.select("a.file, .mail-more a"))
    assert (file.content, file.headers["Content-Type"], file.headers["Content-Disposition"]) == (
        b"<script>x()</script>",
        "application/octet-stream",
        'attachment; filename="page.html"',
    )
    assert ("<b>cracked</b>" in original.text, "t.example" in original.text) == (True, False)
    assert "default-src 'none'" in original.headers["Content-Security-Policy"]
    in_widget = mail.select("a.file")[0].attr("href").split("/", 3)[3].rstrip("/")
    assert shop.widget(ALICE).get(in_widget).status_code == 404


def test_a_file_reaches_the_customer_only_once_its_reply_is_sent(shop):
    (widget := shop.widget(ALICE)).say("Hello")
    desk, path = shop.desk(), f"conversations/{widget.conversation_id}/"
    assert "is a program" in upload(desk, path, "a.exe", b"MZ").text
    content = bytes(2**20)  # More than any other form may send.
    file = upload(desk, path, "label.pdf", content).json()["id"]
    assert widget.get(f"attachments/{file}").status_code == 404
    assert desk.post(f"{path}reply/", text=" ", files=file).status_code == 422
    assert desk.post(f"{path}reply/", text="Here", files=file).status_code == 302
    assert widget.get(f"attachments/{file}").content == content
    assert shop.widget(BOB).get(f"attachments/{file}").status_code == 404


def test_sending_and_resolving_does_both_or_neither(shop):
    run, desk = shop.api.say("Hello"), shop.desk()

    def send(seen):
        path = f"conversations/{run['conversation_id']}/reply/"
        status = desk.post(path, text="Done", resolve="yes", seen=seen).status_code
        with shop.scope():
            return status, "Done" in shop.api.replies(run), bool(Conversation.find().resolved_at)

    seen = shop.api.events(run)[-1]["seq"]
    shop.api.say("One more thing", after=run)
    assert send(seen) == (409, False, False)
    assert send(shop.api.events(run)[-1]["seq"]) == (302, True, True)


def test_saved_replies_are_filled_from_the_conversation_or_cannot_be_sent(shop):
    shop.load(orders=[shipped("#7", parcel(2))])
    desk = shop.desk(named(shop.member(), "Sam Ray"))
    text = "Hi {{customer_first_name}}, {{ order_number }}: {{tracking_number}}. {{staff_name}}"
    desk.post("saved-replies/new/save/", name="Tracking", text=text)

    def filled(run):
        path = f"conversations/{run['conversation_id']}/"
        return path, desk.get(f"{path}saved-replies.json").json()["choices"][0]["text"]

    assert filled(shop.api.say("About order 7"))[1] == "Hi Alice, #7: JD0146. Sam"
    assert "#1001" in filled(shop.api.say("About order 1001"))[1]
    path, for_a_guest = filled(shop.api.say("About order 7", email=None))
    assert for_a_guest == text.replace("{{staff_name}}", "Sam")
    refused = desk.post(f"{path}reply/", text=for_a_guest)
    assert (refused.status_code, "remove {{customer_first_name}}" in refused.text) == (422, True)


@pytest.mark.parametrize(
    ("name", "text", "version", "cause"),
    [
        ("thanks", "Hi", None, "already a saved reply"),
        ("Other", "Hi {{nickname}}", None, "{{nickname}} is not a variable"),
        ("Thanks", "Mine", 0, "A colleague has just changed"),
    ],
)
def test_a_refused_saved_reply_says_why_and_keeps_its_text(shop, name, text, version, cause):
    (desk := shop.desk()).post("saved-replies/new/save/", name="Thanks", text="Thank you")
    with shop.scope():
        which = "new" if version is None else SavedReply.find().id
    page = desk.post(f"saved-replies/{which}/save/", name=name, text=text, version=version or 0)
    assert (page.status_code, cause in page.text, f"{text}</textarea>" in page.text) == (
        422,
        True,
        True,
    )


def test_a_mention_notifies_each_time_and_outlasts_resolving(shop):
    lee, ray = named(shop.member(), "Ann Lee"), named(shop.member(), "Ann Ray")
    desk = shop.desk(named(shop.owner, "Sam"))
    path = f"conversations/{shop.api.say('Hello')['conversation_id']}/"
    for text in ("@ann lee look", "@Ann Lee, again. @Sam"):
        desk.post(f"{path}reply/", text=text, **{"as": "note"})
    desk.post(f"{path}resolve/")
    assert shop.told(lee) == [
        "Sam mentioned you: @Ann Lee, again. @Sam",
        "Sam mentioned you: @ann lee look",
    ]
    assert (shop.told(ray), shop.told(shop.owner)) == ([], [])
    with shop.scope():
        assert notes.mentioned_in("@Ann?") == {lee, ray}
        assert notes.mentioned_in("@Anna, and me@ann.example") == set()
