"""The team's opening hours, what happens to a hand-off, and the email that customers get."""

import calendar
from datetime import date, time
from typing import ClassVar
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from accounts import audit, tenants
from accounts.models import Member, Profile, Role
from web.desk import pages
from web.desk.access import desk
from web.desk.forms import Lines

MOST_HOLIDAYS = 200
DAYS = dict(enumerate(calendar.day_name))


def _zones() -> list[tuple[str, str]]:
    named = sorted(zone for zone in available_timezones() if "/" in zone and "Etc/" not in zone)
    return [(zone, zone.replace("_", " ")) for zone in ("UTC", *named)]


class SupportForm(forms.ModelForm):  # type: ignore[type-arg]
    time_zone = forms.ChoiceField(choices=_zones)
    holidays = Lines(
        "Days when you are closed", 3, placeholder="2030-12-25", help_text="One a line."
    )
    escalate_minutes = forms.IntegerField(
        label="Minutes before an unclaimed hand-off escalates",
        min_value=1,
        max_value=2880,
        help_text="Of opening time. Admins are then told, and so is the customer.",
    )

    class Meta:
        model = Profile
        fields = (
            "time_zone",
            "holidays",
            "escalate_minutes",
            "helpdesk_email",
            "sender_name",
            "reply_to",
        )
        labels: ClassVar = {
            "helpdesk_email": "Your other helpdesk's address",
            "reply_to": "Reply-To",
        }
        help_texts: ClassVar = {
            "helpdesk_email": "Each hand-off is emailed there, with its transcript.",
            "sender_name": "By default, the shop's name.",
            "reply_to": "Where a customer's answer to an email goes.",
        }

    def __init__(self, data: QueryDict | None = None, *, instance: Profile) -> None:
        super().__init__(data, instance=instance)
        stored = {day: times for day, *times in instance.hours}
        for day, name in DAYS.items():
            for end, initial in zip(("opens", "closes"), stored.get(day, ("", "")), strict=True):
                widget = forms.TimeInput({"type": "time", "aria-label": f"{name}: {end}"})
                self.fields[f"{end}{day}"] = forms.TimeField(
                    required=False, initial=initial, widget=widget
                )

    def days(self) -> list[tuple[str, forms.BoundField, forms.BoundField]]:
        return [(name, self[f"opens{day}"], self[f"closes{day}"]) for day, name in DAYS.items()]

    def clean_holidays(self) -> list[str]:
        try:
            days = {str(date.fromisoformat(line)) for line in self.cleaned_data["holidays"]}
        except ValueError:
            raise forms.ValidationError("Write each as year-month-day: 2030-12-25.") from None
        if len(days) > MOST_HOLIDAYS:
            raise forms.ValidationError(f"Give at most {MOST_HOLIDAYS} days.")
        return sorted(days)

    def clean_sender_name(self) -> str:
        return " ".join(self.cleaned_data["sender_name"].split())

    def clean(self) -> None:
        self.instance.hours = []
        for day in DAYS:
            times: list[time | None] = [
                self.cleaned_data.get(f"{e}{day}") for e in ("opens", "closes")
            ]
            if times.count(None) == 1:
                self.add_error(f"closes{day}", "Give both times, or neither for a day off.")
            elif None not in times:
                self.instance.hours.append([day, *(f"{one:%H:%M}" for one in times)])


@desk(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return pages.show(request, member, "support", form=SupportForm(instance=tenants.profile()))


@desk(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := SupportForm(request.POST, instance=tenants.profile())).is_valid():
        return pages.show(request, member, "support", status=422, form=form)
    form.instance.save(update_fields=[*SupportForm.Meta.fields, "hours"])
    audit.record("support.changed", member, helpdesk=form.instance.helpdesk_email)
    messages.success(request, "Saved.")
    return redirect("support", member.tenant.slug)
