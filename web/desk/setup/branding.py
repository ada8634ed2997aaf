"""The widget's look, and where it may appear."""

from typing import ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import profiles, tenants
from accounts.models import Member, Profile, Role
from chat import languages
from chat.channels import reply_modes
from chat.models import Channel
from web.desk import pages
from web.desk.access import desk_view
from web.desk.forms import LinesField, TextareaField
from web.desk.validation import as_field_error
from web.widget import pages as widget
from web.widget import theme


class BrandingForm(forms.ModelForm):  # type: ignore[type-arg]
    colour = forms.CharField(
        widget=forms.ColorInput,
        help_text="Text colours are adjusted to stay readable.",
    )
    origins = LinesField(
        "Allowed sites",
        3,
        placeholder="https://shop.example.com",
        help_text="One per line. *.example.com covers subdomains. Leave blank to allow any site.",
    )
    consent = TextareaField(
        "Consent text",
        3,
        max_length=Profile._meta.get_field("consent").max_length,
        help_text="If you set this, customers must agree to it before they write.",
    )
    privacy_url = forms.URLField(
        label="Privacy notice URL",
        required=False,
        max_length=Profile._meta.get_field("privacy_url").max_length,
        assume_scheme="https",
    )
    replies = forms.ChoiceField(
        label="Who answers",
        choices=reply_modes.ReplyMode.choices,
        required=False,
        help_text="With suggestions, each message waits in Conversations until someone replies.",
    )

    class Meta:
        model = Profile
        fields = ("title", "colour", "side", "origins", "consent", "privacy_url")
        labels: ClassVar = {"side": "Corner"}
        help_texts: ClassVar = {"title": "By default, the shop's name."}

    def clean_colour(self) -> str:
        with as_field_error():
            return profiles.clean_colour(self.cleaned_data["colour"])

    def clean_origins(self) -> list[str]:
        with as_field_error():
            return profiles.clean_origins(self.cleaned_data["origins"])


@desk_view(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    initial = {"replies": reply_modes.mode_for(Channel.WIDGET)}
    form = BrandingForm(instance=tenants.current_profile(), initial=initial)
    return _render_index(request, member, form)


@desk_view(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := BrandingForm(request.POST, instance=tenants.current_profile())).is_valid():
        return _render_index(request, member, form, 422)
    if mode := form.cleaned_data.pop("replies"):
        reply_modes.set_mode(Channel.WIDGET, mode, by=member)
    profiles.set_branding(profiles.Branding(**form.cleaned_data), by=member)
    messages.success(request, "Saved. Your site shows it within five minutes.")
    return redirect("branding", member.tenant.slug)


@desk_view(Role.ADMIN)
def preview(request: HttpRequest, member: Member) -> HttpResponse:
    """The real widget, with the unsaved form's valid fields applied."""
    form = BrandingForm(
        request.GET if "colour" in request.GET else None, instance=tenants.current_profile()
    )
    form.is_valid()
    return widget.render_frame(request, member.tenant, form.instance, is_preview=True)


def _render_index(
    request: HttpRequest, member: Member, form: BrandingForm, status: int = 200
) -> HttpResponse:
    context = {
        "form": form,
        "languages": languages.NAMES,
        "ink": theme.text_colour_on(form.instance.colour),
    }
    return pages.render_page(request, member, "desk/setup/branding.html", status=status, **context)
