from uuid import UUID

from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse

from accounts.models import Member, Role
from chat.models import Mode
from runs import report
from runs.models import Run, Step
from web.desk import pages
from web.desk.access import desk


@desk(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    runs = Run.objects.filter(conversation__mode=Mode.LIVE).order_by("-created_at")
    if text := pages.search_text(request):
        runs = runs.filter(
            Q(conversation__customer__email__icontains=text)
            | Q(conversation__customer__name__icontains=text)
            | Q(reply__icontains=text)
        )
    steps = Prefetch("steps", Step.objects.defer("input", "output"))
    page = pages.page_of(
        request, runs.select_related("conversation__customer").prefetch_related(steps)
    )
    rows = [(run, report.usage_of(list(run.steps.all()))) for run in page]
    return pages.show(request, member, "runs", page=page, rows=rows)


@desk(Role.VIEWER)
def detail(request: HttpRequest, member: Member, run_id: UUID) -> HttpResponse:
    run = Run.find(pk=run_id)
    steps = list(run.steps.all())
    reports = [report.of_step(step) for step in steps]
    usage, shown = report.usage_of(steps), report.shown_to(run, steps)
    return pages.show(request, member, "run", run=run, steps=reports, usage=usage, shown=shown)
