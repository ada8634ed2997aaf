"""The inbox's views, and the changes that staff make from it."""

import html
import re

import pytest

from chat import feed, handoff, identity
from chat.models import Author, Conversation
from jobs import presence
from web.desk import paging


def add(shop, name, *, waits=True, **fields):
    with shop.scope():
        identity.get_or_create_customer(f"{name}@example.com", name)
    conversation = shop.conversation(f"{name}@example.com", **fields)
    write(shop, conversation.id, f"About {name}")
    with shop.scope():
        if waits:
            handoff.request(feed.lock(conversation.id), "Help")
    return conversation.id


def write(shop, conversation_id, text):
    with shop.scope():
        feed.post_message(feed.lock(conversation_id), Author.CUSTOMER, text)


def names(desk, query="", which=""):
    page = desk.get(f"conversations/?{query}").text
    return re.findall(rf'<li\s+id="item-[^"]+"\s+class="{which}.*?<strong>(.*?)<', page, re.DOTALL)


def change(desk, conversation_id, query="", **form):
    return desk.post(f"conversations/{conversation_id}/change/{query}", **form)


def test_each_view_and_filter(shop):
    desk = shop.desk()
    ann, ben, cy = add(shop, "ann", topic="refund"), add(shop, "ben"), add(shop, "cy")
    add(shop, "dee", waits=False, channel="widget")
    change(desk, cy, priority="1")
    change(desk, cy, tag="", new_tag=" Big  Spender ")
    change(desk, ann, to=str(shop.owner.id))
    change(desk, ben, snooze="day")
    for query, found in {
        "": ["cy", "ann"],
        "view=mine": ["ann"],
        "view=unassigned": ["cy"],
        "view=snoozed": ["ben"],
        "view=all": ["dee", "cy", "ben", "ann"],
        "view=all&channel=widget": ["dee"],
        "channel=widget": [],
        "topic=refund": ["ann"],
        "priority=urgent&tag=big+spender": ["cy"],
        "tag=unused": [],
        "view=x&tag=%25&priority=9&after=x": ["cy", "ann"],
    }.items():
        assert (query, names(desk, query)) == (query, found)
    change(desk, cy, untag="big spender")
    change(desk, ben, wake="")
    assert (names(desk, "tag=big+spender"), names(desk)) == ([], ["cy", "ann", "ben"])


def test_every_view_pages_by_key(shop, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    ids = [add(shop, name, assignee=shop.owner, priority=3 - (name == "d")) for name in "abcde"]
    shop.desk().post(f"conversations/{ids[0]}/reply/", text="Done?")
    browser = shop.desk().browser
    for view, expected in {"waiting": "dbce", "mine": "dbcea"}.items():
        query, found = [f"?view={view}"], []
        while query:
            path = f"/t/{shop.slug}/conversations/{html.unescape(query[0])}"
            page = browser.get(path, SERVER_NAME="localhost").text
            found += re.findall(r"<strong>(\w)<", page)
            query = re.findall(r'rel="next"\s+href="([^"]+)"', page)
        assert "".join(found) == expected


def test_unread_is_each_members_own(shop):
    mine, theirs = shop.desk(), shop.desk(shop.member())
    ann, _ben = add(shop, "ann"), add(shop, "ben")
    mine.get(f"conversations/{ann}/")
    assert (names(mine, which="unread"), names(theirs, which="unread")) == (["ben"], ["ann", "ben"])
    write(shop, ann, "And another thing")
    assert names(mine, which="unread") == ["ann", "ben"]


def test_resolving_and_snoozing_open_the_next_in_the_view_that_no_colleague_has_open(shop):
    desk, root, query = shop.desk(), f"/t/{shop.slug}/conversations/", "?topic=refund"
    first, second, _other, seen, last = (
        add(shop, name, topic="return" if name == "c" else "refund") for name in "abcde"
    )
    presence.join(shop.id, seen, shop.member().id, "tab")
    desk.post(f"conversations/{second}/reply/", text="Done")
    assert [
        answer.headers["Location"]
        for answer in (
            desk.post(f"conversations/{second}/resolve/{query}"),
            change(desk, last, query, snooze="hour"),
            desk.post(f"conversations/{first}/resolve/{query}"),
        )
    ] == [f"{root}{last}/{query}", f"{root}{first}/{query}", f"{root}{query}"]


def test_giving_a_conversation_to_a_colleague_opens_the_next_that_is_not_theirs(shop):
    desk, clerk = shop.desk(), shop.member()
    first, _theirs, free = add(shop, "a"), add(shop, "b", assignee=clerk), add(shop, "c")
    for to, shown in ((shop.owner, first), (clerk, free)):
        answer = desk.post(f"conversations/{first}/assign/", to=str(to.id))
        assert answer.headers["Location"].endswith(f"/{shown}/")


def test_a_bulk_resolve_leaves_the_conversation_whose_customer_has_just_written(shop):
    desk, ids = shop.desk(), [add(shop, name) for name in ("ann", "ben", "cy")]
    seen = dict(re.findall(r'name="(seen-[^"]+)"\s+value="(\d+)"', desk.get("conversations/").text))
    write(shop, ids[1], "Wait")
    form = {"ticked": ids[:2], "resolve": ""} | seen
    path = f"/t/{shop.slug}/conversations/change/"
    page = desk.browser.post(path, form, follow=True, SERVER_NAME="localhost").text
    assert "Resolved 1 conversation." in page
    assert "ben: The customer has just written again" in page
    assert names(desk) == ["ben", "cy"]
    for form, query in (
        ({"tag": "vip"}, "tag=vip"),
        ({"priority": "2"}, "priority=high"),
        ({"to": str(shop.owner.id)}, "view=mine"),
    ):
        desk.post("conversations/change/", ticked=ids[1:], **form)
        assert names(desk, query) == ["ben", "cy"]


@pytest.mark.parametrize(
    "form",
    [
        {"priority": "9"},
        {"tag": "", "new_tag": "a@example.com"},
        {"tag": "x" * 31},
        {"untag": "\0"},
        {"snooze": "until", "until": "soon"},
        {"snooze": "until", "until": "9999-12-31T23:59"},
        {"to": "nobody"},
    ],
)
def test_a_change_that_makes_no_sense_is_refused(shop, form):
    conversation_id = add(shop, "ann")
    with shop.scope():
        before = Conversation.objects.values().get()
    answer = change(shop.desk(), conversation_id, **form)
    assert (answer.status_code, 'class="notice bad"' in answer.text) == (422, True)
    with shop.scope():
        assert Conversation.objects.values().get() == before
