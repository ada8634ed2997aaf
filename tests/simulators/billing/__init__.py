"""Stripe Billing: the catalogue, Checkout, the portal, subscriptions, invoices and meters."""

from tests.simulators.billing.server import Billing

__all__ = ["Billing"]
