"""Asking the claim check directly."""

from agents.claims import checking
from agents.claims.evidence import Evidence, action_fact
from agents.claims.references import Texts


def held(text, *facts, trusted="", typed=""):
    return checking.unsupported_sentences(text, Evidence(facts, Texts([trusted]), Texts([typed])))


def refund(state, order="1001"):
    return action_fact("refund", order, state, "20.00")
