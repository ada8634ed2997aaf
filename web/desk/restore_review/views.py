"""The owner's review of access after a restore, and the checklist that follows it."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from accounts.models import ErasureRecords, Member, Role
from operations.recovery import access, lockout, review
from operations.recovery.access import AccessItem, AccessKind
from web.desk import pages
from web.desk.access import desk_view
from web.desk.forms import errors_to_form

KEEP, REMOVE = "keep", "remove"
REMOVE_LABELS = {
    AccessKind.KEY: "Revoke",
    AccessKind.INVITATION: "Withdraw",
    AccessKind.IDENTITY: "Replace",
}
SECTIONS = (
    (
        "Team",
        "Removing someone also revokes their keys, invitations and Slack.",
        [AccessKind.MEMBER],
    ),
    ("API keys", "Keys made after the backup are gone, and must be made again.", [AccessKind.KEY]),
    ("Invitations", "", [AccessKind.INVITATION]),
    (
        "Customers' sign-in",
        "If you replaced the secret after the backup, replace it again, then copy the new one "
        "from Set-up to your shop. Until the review ends, customers sign in by email code.",
        [AccessKind.IDENTITY],
    ),
    (
        "Where customers' details are sent",
        "Anything that is queued will be sent to those that you keep.",
        [AccessKind.WEBHOOK, AccessKind.SLACK, AccessKind.HELPDESK],
    ),
    (
        "Email",
        "Until the review ends, new email waits, and your own server sends nothing.",
        [AccessKind.MAIL_SERVER, AccessKind.INBOUND_WEBHOOK],
    ),
)


@dataclass(frozen=True)
class Row:
    item: AccessItem
    choice: forms.BoundField | None  # None for the reviewer, who stays.
    role: forms.BoundField | None


class ReviewForm(forms.Form):
    """No choice is preselected: a default of "keep" would silently restore revoked access."""

    pause = forms.BooleanField(
        required=False, label="Pause payments and changes, while I check the policy"
    )

    def __init__(self, by: Member, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.items, self.own = access.items(), f"{AccessKind.MEMBER}:{by.id}"
        for item in self.items:
            if item.name == self.own:
                continue
            self.fields[item.name] = forms.ChoiceField(
                choices=[(KEEP, "Keep"), (REMOVE, REMOVE_LABELS.get(item.kind, "Remove"))],
                widget=forms.RadioSelect,
                error_messages={"required": "Choose one."},
            )
            if item.role:
                self.fields[f"role:{item.name}"] = forms.ChoiceField(
                    choices=Role.choices,
                    initial=item.role,
                    required=False,
                    widget=forms.Select({"aria-label": f"Role of {item.label}"}),
                )

    def sections(self) -> list[tuple[str, str, list[Row]]]:
        return [
            (title, note, rows)
            for title, note, kinds in SECTIONS
            if (rows := [self._row(item) for item in self.items if item.kind in kinds])
        ]

    def save(self, by: Member) -> None:
        given = self.cleaned_data
        keep = {item.name: given.get(item.name) != REMOVE for item in self.items}
        roles = {
            one.id: Role(role) for one in self.items if (role := given.get(f"role:{one.name}"))
        }
        review.finish(keep, roles, by=by, pause=given["pause"])

    def _row(self, item: AccessItem) -> Row:
        names = (item.name, f"role:{item.name}")
        choice, role = (self[name] if name in self.fields else None for name in names)
        return Row(item, choice, role)


@desk_view(Role.OWNER, allow_suspended=True)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    if member.tenant.awaits_review:
        return _render_review(request, member, ReviewForm(member))
    if lockout.last_restore() is None:
        return redirect("desk", member.tenant.slug)
    return pages.render_page(
        request, member, "desk/restore_review/restored.html", **_restore_context()
    )


@desk_view(Role.OWNER, "POST", allow_suspended=True)
def finish(request: HttpRequest, member: Member) -> HttpResponse:
    if not member.tenant.awaits_review:
        messages.info(request, "The review had ended already, so nothing more was changed.")
        return redirect("restored", member.tenant.slug)
    if (form := ReviewForm(member, request.POST)).is_valid():
        with errors_to_form(form):
            form.save(member)
            messages.success(request, "The review has ended. What you kept is working again.")
            return redirect("restored", member.tenant.slug)
    return _render_review(request, member, form, status=422)


def _render_review(
    request: HttpRequest, member: Member, form: ReviewForm, status: int = 200
) -> HttpResponse:
    others = pages.tenants_for(member.user).exclude(pk=member.tenant_id)
    context = {"tenant": member.tenant, "form": form, "others": others, **_restore_context()}
    return render(request, "desk/restore_review/review.html", context, status=status)


def _restore_context() -> dict[str, Any]:
    restore = lockout.last_restore()
    assert restore is not None
    return {
        "since": lockout.backup_time(restore),
        "about_erasures": lockout.erasure_advice(restore),
        "must_erase": restore.erasure_records != ErasureRecords.AT_HAND,
    }
