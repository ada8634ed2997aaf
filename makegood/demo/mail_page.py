"""The demo's mailbox, in which a visitor reads every email and writes as a shopper."""

from email.message import EmailMessage
from mimetypes import guess_type
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.errors import Invalid, NotFound, TooLarge
from chat.files import File
from makegood.demo import mailbox
from stores.samples import SHOPS
from web.desk.forms import TextareaField


def _senders() -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (
            shop.name,
            [(f"{slug} {one.email}", f"{one.name}, to {shop.name}") for one in shop.shoppers],
        )
        for slug, shop in SHOPS.items()
    ]


class ReplyForm(forms.Form):
    text = TextareaField("Message", 4, required=True, max_length=10_000)
    photo = forms.FileField(
        label="Photo (optional)", required=False, widget=forms.FileInput({"accept": "image/*"})
    )

    def clean_photo(self) -> File | None:
        if (upload := self.cleaned_data["photo"]) is None:
            return None
        if not (content_type := guess_type(upload.name)[0] or "").startswith("image/"):
            raise forms.ValidationError("Choose a photo, such as a JPEG or a PNG.")
        return File(upload.name, content_type, upload.read())


class WriteForm(ReplyForm):
    sender = forms.ChoiceField(label="From", choices=_senders)
    subject = forms.CharField(max_length=200)


@require_http_methods(["GET", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    parent, form = request.POST.get("parent", ""), ReplyForm()
    if request.method == "POST":
        kind, ids = (ReplyForm, "sent_%s") if parent else (WriteForm, "id_%s")
        form = kind(request.POST, request.FILES, auto_id=ids)
        if form.is_valid() and _send(form, parent):
            messages.success(request, "Sent. It is now under Conversations in the shop's desk.")
            return redirect("demo_mail")
    emails = [_describe(mail, number) for number, mail in enumerate(mailbox.newest())]
    # A reply whose email has left the page is shown at the top, so that its text is not lost.
    if answered := next((one for one in emails if parent and one["id"] == parent), None):
        answered["form"] = form
    elif parent:
        form = WriteForm(request.POST)
    context = {"emails": emails, "form": form if isinstance(form, WriteForm) else WriteForm()}
    return render(request, "demo/mail.html", context, status=422 if form.errors else 200)


def _send(form: ReplyForm, parent: str) -> bool:
    given = form.cleaned_data
    try:
        if parent:
            mailbox.reply(parent, given["text"], given["photo"])
        else:
            slug, sender = given["sender"].split()
            mailbox.write(SHOPS[slug], sender, given["subject"], given["text"], given["photo"])
    except (Invalid, NotFound, TooLarge) as error:
        form.add_error(None, str(error))
    return not form.errors


def _describe(mail: EmailMessage, number: int) -> dict[str, Any]:
    body = mail.get_body(["plain"])
    return {name.lower(): mail[name] for name in ("From", "To", "Subject")} | {
        "id": mail["Message-ID"].strip(),
        "body": body.get_content() if body else "",
        "files": [part.get_filename() for part in mail.iter_attachments()],
        "form": ReplyForm(auto_id=f"reply{number}_%s") if mailbox.is_to_shopper(mail) else None,
    }
