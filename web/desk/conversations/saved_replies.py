"""The pages on which the team keeps its saved replies."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.errors import Invalid
from accounts.models import Member, Role
from chat import saved_replies
from chat.models import SavedReply
from web.desk import pages
from web.desk.access import desk_view
from web.desk.forms import TextareaField, errors_to_form, int_or_zero


class SavedReplyForm(forms.Form):
    name = forms.CharField(
        label="Name",
        max_length=saved_replies.MAX_NAME_LENGTH,
        help_text="Type / and part of it in a reply. Customers never see it.",
    )
    text = TextareaField("Text", 10, required=True, max_length=saved_replies.MAX_TEXT_LENGTH)
    text.widget.attrs["dir"] = "auto"

    def clean_text(self) -> str:
        try:
            saved_replies.check_variables(text := str(self.cleaned_data["text"]))
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return text


@desk_view(Role.STAFF)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    words = pages.search_text(request)
    found = saved_replies.all_replies().filter(Q(name__icontains=words) | Q(text__icontains=words))
    page = pages.paginate(request, found)
    return pages.render_page(request, member, "desk/saved_replies/list.html", page=page)


@desk_view(Role.STAFF)
def detail(request: HttpRequest, member: Member, reply_id: UUID | None = None) -> HttpResponse:
    reply = SavedReply.find(pk=reply_id) if reply_id else None
    return _render_form(
        request, member, reply, SavedReplyForm(initial=vars(reply) if reply else {})
    )


@desk_view(Role.STAFF, "POST")
def save(request: HttpRequest, member: Member, reply_id: UUID | None = None) -> HttpResponse:
    if (form := SavedReplyForm(request.POST)).is_valid():
        with errors_to_form(form):
            after = int_or_zero(request.POST.get("version", ""))
            saved_replies.save(reply_id, **form.cleaned_data, after=after, by=member)
            messages.success(request, "The reply is saved.")
            return redirect("saved_replies", member.tenant.slug)
    reply = SavedReply.find(pk=reply_id) if reply_id else None
    return _render_form(request, member, reply, form, 422)


@desk_view(Role.STAFF, "POST")
def remove(request: HttpRequest, member: Member, reply_id: UUID) -> HttpResponse:
    saved_replies.remove(reply_id, by=member)
    messages.success(request, "The saved reply is removed.")
    return redirect("saved_replies", member.tenant.slug)


def _render_form(
    request: HttpRequest,
    member: Member,
    reply: SavedReply | None,
    form: SavedReplyForm,
    status: int = 200,
) -> HttpResponse:
    return pages.render_page(
        request,
        member,
        "desk/saved_replies/detail.html",
        status=status,
        reply=reply,
        form=form,
        variables=saved_replies.Variable.choices,
    )
