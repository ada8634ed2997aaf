"""The routes for what a customer does in a conversation."""

from datetime import datetime
from functools import partial
from typing import Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import File, Form, Router, Schema, Status, UploadedFile

from accounts import scope
from approvals import cards
from approvals.models import Action
from approvals.review import decisions, withdrawals
from chat import attachments, feed, handoff, identity, photos, pickers
from chat.channels.widget import missed_messages
from chat.models import Attachment, Photo
from chat.visitor_page import VisitorPage
from runs.conversations import closing, guest_merge, intake, ratings
from stores.parsing import Id, Name
from web import downloads
from web.api.paging import Position
from web.jsonapi import Body
from web.widget import auth_routes, sessions, theme, throttle
from web.widget.visitor_auth import agent_for, as_visitor

router = Router()

MAX_CONVERSATIONS_LISTED = 50
NO_CONTENT = Status(204, None)


class Message(Body):
    text: str = ""
    pick: pickers.Answer | None = None  # In place of the text.
    id: Id
    chosen: bool = False  # Sent by a button, whose label is shown in the customer's language.
    remember: bool = False  # For when the text is a sign-in code.
    page: VisitorPage = VisitorPage()


class Accepted(Schema):
    conversation_id: UUID


class SignedIn(Schema):
    """The message was a sign-in code, and is not kept."""

    session: auth_routes.Session
    rest: str


class Answer(Body):
    digest: str
    answer: Literal["confirm", "decline", "withdraw"]


class Seen(Body):
    seq: Position


class Contact(Body):
    email: Name


class Rating(Body):
    helpful: bool


class Earlier(Schema):
    id: UUID
    preview: str
    at: datetime


@router.post("/{key}/messages", response={202: Accepted, 200: SignedIn})
def send_message(request: HttpRequest, key: str, body: Message) -> Status[Accepted | SignedIn]:
    text = "" if body.chosen else body.text[: feed.MAX_MESSAGE]
    if signed_in := auth_routes.handle_typed_code(request, key, text, remember=body.remember):
        return Status(200, SignedIn(session=signed_in[0], rest=signed_in[1]))
    with as_visitor(request, key, throttle.message) as visitor:
        locate = partial(
            sessions.lock_open_conversation,
            visitor,
            agent_for(request),
            theme.translator_for(request),
        )
        # Key by customer if there is one: a shop's token creates a new visitor on each page, and a
        # retry can come from any of them.
        person_id = visitor.customer_id or visitor.id
        event_data = {"id": body.id, "scripted": body.chosen, **body.page.event_data()}
        message, request_key = body.pick or body.text, guest_merge.request_key(person_id, body.id)
        run = intake.submit(message, locate, key=request_key, terms=None, **event_data)
    return Status(202, Accepted(conversation_id=run.conversation_id))


@router.post("/{key}/photos", response={202: Accepted})
def send_photo(
    request: HttpRequest, key: str, id: Form[Id], file: File[UploadedFile]
) -> Status[Accepted]:
    with as_visitor(request, key, throttle.photo):
        photo = photos.reserve()
    with (
        photos.stored(photo, file, file.size or 0, sender=throttle.client_network(request)),
        as_visitor(request, key) as visitor,
    ):
        conversation = sessions.lock_open_conversation(
            visitor, agent_for(request), theme.translator_for(request)
        )
        intake.attach_photo(conversation, photo, id)
    return Status(202, Accepted(conversation_id=conversation.id))


@router.get("/{key}/photos/{uuid:photo_id}")
def get_photo(request: HttpRequest, key: str, photo_id: UUID) -> HttpResponse:
    with as_visitor(request, key) as visitor:
        photo = Photo.find(pk=photo_id, conversation__in=identity.conversation_ids(visitor))
    return HttpResponse(photos.read(photo), content_type="image/jpeg")


@router.get("/{key}/attachments/{uuid:attachment_id}")
def get_attachment(request: HttpRequest, key: str, attachment_id: UUID) -> HttpResponse:
    """Only what staff sent. Anyone can mail a file in a customer's name."""
    with as_visitor(request, key) as visitor:
        theirs = identity.conversation_ids(visitor)
        found = Attachment.find(
            pk=attachment_id, conversation__in=theirs, member__isnull=False, is_sent=True
        )
    return downloads.untrusted_file(attachments.read(found), found.name)


@router.post("/{key}/actions/{uuid:action_id}", response=cards.Card)
def answer_card(request: HttpRequest, key: str, action_id: UUID, body: Answer) -> cards.Card:
    with as_visitor(request, key) as visitor:
        Action.find(pk=action_id, customer=visitor.customer_id, trial_id=None)
        if body.answer == "withdraw":
            return cards.card_for(withdrawals.withdraw(action_id, body.digest))
        declined = decisions.decline(action_id, body.digest) if body.answer == "decline" else None
    action = declined or decisions.confirm(
        visitor.tenant_id, action_id, body.digest, proof=visitor.proof
    )
    with scope.tenant(visitor.tenant_id):
        # The card may be shown in a conversation other than the action's, with a different lock.
        if declined and (shown := identity.latest_conversation(visitor, agent_for(request).id)):
            intake.acknowledge_decline(feed.lock(shown.id), declined)
        return cards.card_for(action)


@router.get("/{key}/conversations", response=list[Earlier])
def list_conversations(request: HttpRequest, key: str) -> list[Earlier]:
    translator = theme.translator_for(request)
    with as_visitor(request, key) as visitor:
        found = identity.conversations_for(visitor, agent_for(request).id, MAX_CONVERSATIONS_LISTED)
        return [
            Earlier(
                id=one.id,
                preview=message[:120],
                at=one.last_message_at or one.created_at,
            )
            for one, message in feed.first_messages(found, translator)
        ]


@router.post("/{key}/conversations/{uuid:conversation_id}/seen", response={204: None})
def mark_seen(request: HttpRequest, key: str, conversation_id: UUID, body: Seen) -> Status[None]:
    with as_visitor(request, key) as visitor:
        missed_messages.mark_seen(sessions.lock_conversation(visitor, conversation_id), body.seq)
    return NO_CONTENT


@router.post("/{key}/conversations/{uuid:conversation_id}/contact", response={204: None})
def set_contact_email(
    request: HttpRequest, key: str, conversation_id: UUID, body: Contact
) -> Status[None]:
    with as_visitor(request, key) as visitor:
        handoff.set_contact_email(sessions.lock_conversation(visitor, conversation_id), body.email)
    return NO_CONTENT


@router.post("/{key}/conversations/{uuid:conversation_id}/rating", response={204: None})
def rate(request: HttpRequest, key: str, conversation_id: UUID, body: Rating) -> Status[None]:
    with as_visitor(request, key, throttle.message) as visitor:
        ratings.rate(sessions.lock_conversation(visitor, conversation_id).id, helpful=body.helpful)
    return NO_CONTENT


@router.post("/{key}/conversations/{uuid:conversation_id}/end", response={204: None})
def end(request: HttpRequest, key: str, conversation_id: UUID) -> Status[None]:
    with as_visitor(request, key) as visitor:
        closing.close_by_customer(sessions.lock_conversation(visitor, conversation_id))
    return NO_CONTENT
