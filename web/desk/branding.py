"""The widget's look, and where it may appear."""

import re
from typing import ClassVar

from django import forms
from django.contrib import messages
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import audit, tenants
from accounts.models import Member, Profile, Role
from chat import languages
from web.desk import pages
from web.desk.access import desk
from web.desk.forms import Lines, Prose
from web.widget import looks
from web.widget import pages as widget

MOST_ORIGINS = 50
ORIGIN = re.compile(r"(https?://)?((?:\*\.)?(?:[a-z0-9-]+\.)*[a-z0-9-]+(?::\d{1,5})?)(?:/\S*)?")


class BrandingForm(forms.ModelForm):  # type: ignore[type-arg]
    colour = forms.CharField(
        widget=forms.ColorInput,
        validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z", "Give a colour such as #0b6e5a.")],
        help_text="Text on it, and in it, is adjusted to stay readable.",
    )
    origins = Lines(
        "Sites that may show it",
        3,
        placeholder="https://shop.example.com",
        help_text="One a line. *.example.com covers its subdomains. With none, any site may.",
    )
    consent = Prose(
        "Consent text",
        3,
        max_length=500,
        help_text="If there is one, customers agree before they write.",
    )
    privacy_url = forms.URLField(
        label="Privacy notice's address", required=False, max_length=500, assume_scheme="https"
    )

    class Meta:
        model = Profile
        fields = ("title", "colour", "side", "origins", "consent", "privacy_url")
        labels: ClassVar = {"side": "Corner"}
        help_texts: ClassVar = {"title": "By default, the shop's name."}

    def clean_origins(self) -> list[str]:
        origins = []
        for line in self.cleaned_data["origins"]:
            if not (found := ORIGIN.fullmatch(line.lower())):
                raise forms.ValidationError(f"“{line[:60]}” is not a site's address.")
            origins.append(f"{found[1] or 'https://'}{found[2]}")
        if len(origins) > MOST_ORIGINS or len("".join(origins)) > 2000:
            raise forms.ValidationError(f"Name at most {MOST_ORIGINS} sites, in 2,000 characters.")
        return list(dict.fromkeys(origins))


@desk(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return _show(request, member, BrandingForm(instance=tenants.profile()))


@desk(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := BrandingForm(request.POST, instance=tenants.profile())).is_valid():
        return _show(request, member, form, 422)
    form.instance.save(update_fields=form.fields)
    audit.record("widget.changed", member, fields=form.changed_data)
    messages.success(request, "Saved. Your site shows it within five minutes.")
    return redirect("branding", member.tenant.slug)


@desk(Role.ADMIN)
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    """The real frame, with whatever of the unsaved form is valid."""
    form = BrandingForm(
        request.GET if "colour" in request.GET else None, instance=tenants.profile()
    )
    form.is_valid()
    return widget.draw(request, member.tenant, form.instance, is_preview=True)


def _show(
    request: HttpRequest, member: Member, form: BrandingForm, status: int = 200
) -> HttpResponse:
    context = {
        "form": form,
        "languages": languages.NAMES,
        "ink": looks.ink_on(form.instance.colour),
    }
    return pages.show(request, member, "branding", status=status, **context)
