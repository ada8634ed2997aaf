"""What came with a message: its files, and the whole of a mail."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import scope
from accounts.models import Member, Role
from chat import attachments
from chat.models import Attachment, EmailMessage
from web import downloads
from web.desk.access import desk_view

# The HTML was made safe when it arrived. If that missed something, it still cannot run or load.
MAIL_CSP = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; sandbox allow-popups allow-popups-to-escape-sandbox"
)


@desk_view(Role.VIEWER, atomic=False)
def attachment(_request: HttpRequest, member: Member, attachment_id: UUID) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        found = Attachment.find(pk=attachment_id, is_sent=True)
    return downloads.untrusted_file(attachments.read(found), found.name)


@desk_view(Role.VIEWER)
def email(request: HttpRequest, _member: Member, original_id: UUID) -> HttpResponse:
    context = {"email": EmailMessage.find(pk=original_id)}
    response = render(request, "desk/conversations/original.html", context)
    response["Content-Security-Policy"] = MAIL_CSP
    return response
