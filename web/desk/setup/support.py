"""The team's opening hours, what happens to a hand-off, and the email that customers get."""

import calendar
from typing import ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from accounts import profiles, tenants
from accounts.errors import Invalid
from accounts.models import Member, Profile, Role
from web.desk import pages
from web.desk.access import desk_view
from web.desk.forms import LinesField
from web.desk.validation import as_field_error

DAYS = dict(enumerate(calendar.day_name))


def _time_zone_choices() -> list[tuple[str, str]]:
    return [(zone, zone.replace("_", " ")) for zone in profiles.time_zones()]


class SupportForm(forms.ModelForm):  # type: ignore[type-arg]
    time_zone = forms.ChoiceField(choices=_time_zone_choices)
    holidays = LinesField(
        "Days when you are closed", 3, placeholder="2030-12-25", help_text="One per line."
    )
    escalate_minutes = forms.IntegerField(
        label="Minutes before an unclaimed hand-off escalates",
        widget=forms.NumberInput({"min": 1, "max": profiles.MAX_ESCALATION_MINUTES}),
        help_text="Counted in opening hours. Admins and the customer are then notified.",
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
            "helpdesk_email": "Helpdesk email",
            "reply_to": "Reply-to email",
        }
        help_texts: ClassVar = {
            "helpdesk_email": "Each hand-off is emailed there, with its transcript.",
            "sender_name": "By default, the shop's name.",
            "reply_to": "Where answers go until you give a support address under Email.",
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
        with as_field_error():
            return profiles.clean_holidays(self.cleaned_data["holidays"])

    def clean_escalate_minutes(self) -> int:
        with as_field_error():
            return profiles.clean_escalation(self.cleaned_data["escalate_minutes"])

    def clean(self) -> None:
        for day, times in self._hours().items():
            try:
                profiles.clean_times(times)
            except Invalid as error:
                self.add_error(f"closes{day}", str(error))

    def support(self) -> profiles.SupportSettings:
        given = {name: self.cleaned_data[name] for name in self.Meta.fields}
        return profiles.SupportSettings(hours=self._hours(), **given)

    def _hours(self) -> dict[int, profiles.OpeningTimes]:
        given = self.cleaned_data
        return {day: (given.get(f"opens{day}"), given.get(f"closes{day}")) for day in DAYS}


@desk_view(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return pages.render_page(
        request,
        member,
        "desk/setup/support.html",
        form=SupportForm(instance=tenants.current_profile()),
    )


@desk_view(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := SupportForm(request.POST, instance=tenants.current_profile())).is_valid():
        return pages.render_page(request, member, "desk/setup/support.html", status=422, form=form)
    profiles.set_support(form.support(), by=member)
    messages.success(request, "Saved.")
    return redirect("support", member.tenant.slug)
