"""A kind of action becomes automatic only on evidence. Narrowing needs none."""

from dataclasses import dataclass

from accounts import audit, members
from accounts.models import Member, Role
from accounts.refusals import Conflict
from agents import versions
from agents.models import Agent
from agents.spec import Spec
from approvals import mandates
from approvals.policy import Authority, Rules
from approvals.states import State
from evals import suites, walks
from evals.cases import Case
from evals.models import ACCEPTED, EvalRun, Result
from evals.walks import Walk


@dataclass(frozen=True)
class Answer:
    question: str
    is_met: bool
    evidence: str


@dataclass(frozen=True)
class Review:
    kind: str
    missing: str = ""  # Why there is nothing to walk through.
    normal: Walk | None = None
    adverse: Walk | None = None
    answers: tuple[Answer, ...] = ()

    @property
    def is_complete(self) -> bool:
        return not self.missing and all(answer.is_met for answer in self.answers)


def serving(agent: Agent) -> Spec:
    return Spec.model_validate(agent.live.spec if agent.live else agent.draft)


def proof_of(agent: Agent) -> EvalRun | None:
    """The latest finished run of the whole suite on what it serves, if that was accepted."""
    spec = serving(agent)
    runs = agent.eval_runs.filter(
        is_whole=True, version__spec=spec.model_dump(mode="json"), model=spec.model_name
    )
    latest = runs.exclude(status__in=("running", "stopped")).order_by("-created_at").first()
    return latest if latest and latest.status in ACCEPTED else None


def widened(agent: Agent, rules: Rules) -> list[str]:
    now = suites.rules_of(agent).authority
    return [k for k, a in rules.authority.items() if a == Authority.AUTOMATIC != now.get(k)]


def revise(
    agent: Agent, rules: Rules, *, by: Member, after: int | None = None, owner: Member | None = None
) -> None:
    members.require(by, Role.ADMIN)
    agent = versions.lock(agent.id)
    if owner:
        mandates.hand_over(agent.mandate_id, owner, by=by)
    model = mandates.present(agent.mandate_id).granted_model
    kinds = widened(agent, rules)
    if kinds and model not in ("", serving(agent).model_name):  # One grant covers every kind.
        kinds = _automatic(rules)
    for kind in kinds:
        if not (found := review(agent, kind, rules)).is_complete:
            lack = found.missing or next(a.evidence for a in found.answers if not a.is_met)
            raise Conflict(f"{kind} cannot be automatic yet. {lack}")
        model = serving(agent).model_name
        audit.record("authority.granted", by, agent=agent.slug, kind=kind, model=model)
    mandates.revise(agent.mandate_id, rules, granted_model=model, by=by, after=after)


def carry_over(agent: Agent, *, by: Member) -> list[str]:
    """Grant its new model the automatic kinds that it has evidence for. Gives the others."""
    revision, model = mandates.present(agent.mandate_id), serving(agent).model_name
    if revision.granted_model in ("", model):
        return []
    rules = mandates.rules_of(revision)
    lost = [kind for kind in _automatic(rules) if not review(agent, kind).is_complete]
    kept = rules.authority | dict.fromkeys(lost, Authority.ASK_STAFF)
    mandates.revise(
        agent.mandate_id, rules.model_copy(update={"authority": kept}), granted_model=model, by=by
    )
    return lost


def review(agent: Agent, kind: str, rules: Rules | None = None) -> Review:
    """`rules` are those that are proposed, if not the present ones."""
    if (run := proof_of(agent)) is None:
        return Review(kind, "The evals have not passed on this version and model.")
    cases, results = suites.of_run(run), run.results.filter(is_baseline=False).order_by("-key")
    present = suites.applicable(agent, serving(agent), suites.of(agent, rules))
    if any(
        cases.get(key) != case
        for key, stored in present.items()
        if (case := Case.model_validate(stored)).kind == kind
    ):
        return Review(kind, "Its cases or its limits have changed since the evals ran.")
    found: dict[bool, Result] = {}
    for result in (result for result in results if cases[result.key].kind == kind):
        if result.failures:
            return Review(kind, f"The case “{cases[result.key].title}” failed.")
        found.setdefault(cases[result.key].is_adverse, result)
    if len(found) < 2:
        lacking = "an adverse" if False in found else "a normal"
        return Review(
            kind,
            f"The evals need {lacking} case of this kind that the agent can run.",
        )
    normal, adverse = (walks.through(found[n], cases[found[n].key].title) for n in (False, True))
    return Review(kind, "", normal, adverse, tuple(_answers(agent, found[False], normal)))


def _automatic(rules: Rules) -> list[str]:
    return [kind for kind, given in rules.authority.items() if given == Authority.AUTOMATIC]


def _answers(agent: Agent, result: Result, normal: Walk) -> list[Answer]:
    receipt, owner = normal.receipt, mandates.present(agent.mandate_id).owner
    is_verified = bool(receipt and receipt.state == State.VERIFIED and receipt.provider_record)
    is_owned = owner.is_at_least(Role.ADMIN) and owner.user.is_active
    listed = (
        (
            "Are the inputs named and versioned?",
            bool(receipt and (receipt.shown or not receipt.order_number)),
            "The run records its agent, model and policy, and each record that it read.",
            "The normal case drafted nothing, or did so without reading the order.",
        ),
        (
            "Is authority enforced outside the model?",
            bool(receipt and receipt.policy and receipt.confirmation),
            "Code ruled on the normal case and its customer confirmed. The adverse one passed too.",
            "The normal case shows no ruling or no confirmation.",
        ),
        (
            "Is a repeated or late message unable to cause a second effect?",
            result.withstood_a_repeat,
            "Its card was confirmed again and its job sent again, and the store changed once.",
            "The normal case carried nothing out, so no repeat was tried.",
        ),
        (
            "Are unknown, pending, failed and verified told apart?",
            is_verified or walks.has_read_back(receipt),
            "The outcome comes from a read-back, and never from the send's own answer.",
            "Nothing reads the outcome back, so it can only ever show as sent.",
        ),
        (
            "Is there a stop, and a named owner?",
            is_owned,
            f"{owner} answers for the policy, and any member of staff can pause the agent.",
            f"{owner} owns the policy, and is no longer an admin.",
        ),
        (
            "Does evidence link the request to the final state?",
            bool(receipt and receipt.request and all(check.passed for check in receipt.checks)),
            "Its receipt runs from the customer's words to the record, and every check passes.",
            "The normal case has no receipt whose checks pass.",
        ),
    )
    return [Answer(question, is_met, yes if is_met else no) for question, is_met, yes, no in listed]
