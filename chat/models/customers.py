from django.db import models

from accounts.models import TenantModel


class Proof(models.TextChoices):
    """How a customer's identity was established."""

    SHOP = "shop", "Signed in at the shop"
    CODE = "code", "Verified by email code"
    API = "api", "Vouched for through the API"
    SENDER = "sender", "Wrote from this address, which is not verified"
    LINK = "link", "Verified by an emailed link"
    STAFF = "staff", "Named by staff"


class Customer(TenantModel):
    """A verified email address."""

    email = models.EmailField()
    name = models.TextField(blank=True)
    erase_asked_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)  # The row is kept for the ledger's foreign keys.

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "email"), name="one_customer"),)
        indexes = (
            models.Index(
                fields=("tenant",),
                condition=models.Q(erase_asked_at__isnull=False),
                name="customers_to_erase",
            ),
        )

    def __str__(self) -> str:
        return self.name or self.email


class Visitor(TenantModel):
    """One browser's session in the widget. It signs in at most once."""

    token_hash = models.CharField(max_length=64, unique=True)
    customer = models.ForeignKey(Customer, models.PROTECT, null=True, related_name="+")
    proof = models.CharField(max_length=10, choices=Proof, blank=True)
    expires_at = models.DateTimeField()
    renewable_until = models.DateTimeField(null=True)  # Null: using the session does not extend it.
    invited_to = models.UUIDField(null=True)  # The anonymous conversation that an email led to.

    @property
    def is_remembered(self) -> bool:
        """They asked to stay signed in, so the browser may keep its token after it closes."""
        return self.proof == Proof.CODE and self.renewable_until is None


class SignInCode(TenantModel):
    visitor = models.ForeignKey(Visitor, models.CASCADE, related_name="codes")
    asked_for = models.TextField()  # A hash of what was typed.
    email = models.EmailField(blank=True)  # Empty: nothing was sent, and no code is right.
    hash = models.CharField(max_length=64)
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = (models.Index(fields=("tenant", "created_at"), name="codes_by_time"),)
