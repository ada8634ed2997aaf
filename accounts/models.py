from functools import reduce
from operator import or_
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID, uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ObjectDoesNotExist
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts import scope
from accounts.errors import NotFound

Row = TypeVar("Row", bound=models.Model)


class User(AbstractBaseUser):
    """A person who signs in to the desk. One user can be a member of several tenants."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    is_operator = models.BooleanField(default=False)
    shop_to_open = models.CharField(max_length=100, blank=True)  # Named at sign-up.
    had_trial = models.BooleanField(default=False)
    sessions_ended = models.PositiveIntegerField(default=0)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    def get_session_auth_hash(self) -> str:
        """A session ends when this changes: with the password, or with `sessions_ended`."""
        state = f"{self.password}/{self.sessions_ended}"
        return salted_hmac("accounts.session", state, algorithm="sha256").hexdigest()

    # Django's admin site requires these.

    @property
    def is_staff(self) -> bool:
        return self.is_operator

    def has_perm(self, _permission: str, _row: object = None) -> bool:
        return self.is_active and self.is_operator

    has_module_perms = has_perm


class Tenant(models.Model):
    """Readable without a scope, so it holds nothing private."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    sandbox = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)
    suspended = models.BooleanField(default=False)
    requires_two_factor = models.BooleanField(default=False)
    closed_at = models.DateTimeField(null=True)  # Deleted by its owner, and awaiting the purge.
    restored_at = models.DateTimeField(null=True)  # Set until it is reconciled with its store.
    last_restored_at = models.DateTimeField(null=True)  # The last restore that was locked down.
    unreviewed_since = models.DateTimeField(null=True)  # Set until an owner reviews who has access.
    widget_key = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def is_newly_restored(self) -> bool:
        """`makegood prepare` has not run since the restore, so earlier sessions are still valid."""
        return self.restored_at not in (None, self.last_restored_at)

    @property
    def awaits_review(self) -> bool:
        return self.unreviewed_since is not None or self.is_newly_restored


class TenantForeignKey(models.ForeignKey):  # type: ignore[type-arg]
    """Filled in from the scope when its row is first saved."""

    def pre_save(self, model_instance: Any, add: bool) -> Any:
        current = scope.current()  # It raises outside a scope.
        model_instance.tenant_id = model_instance.tenant_id or current
        return super().pre_save(model_instance, add)

    def deconstruct(self) -> Any:
        """To the database and to migrations, it is an ordinary foreign key."""
        name, _path, args, options = super().deconstruct()
        return name, "django.db.models.ForeignKey", args, options


class TenantManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(tenant_id=scope.current())


class TenantModel(models.Model):
    """A row that belongs to one tenant. `accounts.isolation` adds its row-level security."""

    append_only: ClassVar[bool] = False
    in_directory: ClassVar[bool] = False

    id = models.UUIDField(primary_key=True, default=uuid4)
    # Row-level security checks it. A constraint would make every insert lock the tenant's row.
    tenant = TenantForeignKey(
        Tenant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[TenantManager[Self]] = TenantManager()

    class Meta:
        abstract = True

    @classmethod
    def first(cls, **lookup: object) -> Self | None:
        """For a unique lookup. `QuerySet.first` would sort by id, and could use the wrong index."""
        return next(iter(cls.objects.filter(**lookup).order_by()[:1]), None)

    @classmethod
    def find(cls, **lookup: object) -> Self:
        return cls._get(cls.objects.filter(**lookup))

    @classmethod
    def locked(cls, row_id: UUID) -> Self:
        """Fetch the row, and lock it until the transaction ends."""
        row = cls._get(cls.objects.select_for_update(no_key=True).filter(pk=row_id))
        scope.record_locks(str(row.pk))
        return row

    def assert_locked(self) -> None:
        scope.assert_locked(str(self.pk))

    @classmethod
    def _get(cls, rows: models.QuerySet[Self]) -> Self:
        try:
            return rows.get()
        except ObjectDoesNotExist:
            raise NotFound(f"There is no such {cls._meta.verbose_name}.") from None


class Role(models.TextChoices):
    """From the most trusted to the least. Each role includes those after it."""

    OWNER = "owner"
    ADMIN = "admin"
    STAFF = "staff"
    VIEWER = "viewer"


class Member(TenantModel):
    in_directory = True

    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    # Empty once they are removed. The row stays, because the ledger refers to it.
    role = models.CharField(max_length=10, choices=Role, blank=True)
    # What they may approve on one order, in minor units by currency. Empty: any amount.
    limits = models.JSONField(default=dict)
    channels = models.JSONField(default=dict)  # Their notification choices, by topic.

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "user"), name="one_membership"),)

    def __str__(self) -> str:
        return str(self.user)

    def is_at_least(self, role: Role) -> bool:
        return self.role in Role.values[: Role.values.index(role) + 1]


class Profile(TenantModel):
    """A tenant's settings: business hours, email, the widget and data retention."""

    time_zone = models.CharField(max_length=64, default="UTC")
    hours = models.JSONField(default=list)  # Items are [weekday from 0, opens, closes].
    holidays = models.JSONField(default=list)
    escalate_minutes = models.PositiveSmallIntegerField(default=15)
    round_robin = models.BooleanField(default=False)
    round_robin_last = models.UUIDField(null=True)  # The member who was given the last one.
    reply_modes = models.JSONField(default=dict)  # By channel. See `chat.channels.reply_modes`.

    sender_name = models.CharField(max_length=100, blank=True)
    reply_to = models.EmailField(blank=True)
    helpdesk_email = models.EmailField(blank=True)

    title = models.CharField(max_length=60, blank=True)
    colour = models.CharField(max_length=7, default="#0b6e5a")
    side = models.CharField(
        max_length=5, choices=(("right", "Right"), ("left", "Left")), default="right"
    )
    origins = models.JSONField(default=list)  # Empty: any site may embed the widget.
    consent = models.CharField(max_length=500, blank=True)
    privacy_url = models.URLField(max_length=500, blank=True)
    is_embedded = models.BooleanField(default=False)  # Another site has shown the widget.
    hides_checklist = models.BooleanField(default=True)

    # Days after a conversation's last message. Empty: forever.
    keep_conversations = models.PositiveSmallIntegerField(null=True, blank=True)
    keep_journals = models.PositiveSmallIntegerField(null=True, blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant",), name="one_profile"),)


class Invitation(TenantModel):
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    hash = models.CharField(max_length=64, unique=True)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "email"), name="one_invitation"),)


class Scope(models.TextChoices):
    READ = "read", "Read everything that its member can"
    CONVERSE = "converse", "Send customers' messages and answers, and staff's replies"
    APPROVE = "approve", "Approve, reject and settle requests"
    CONFIGURE = "configure", "Change agents, policy, knowledge, stores and webhooks"
    PRIVACY = "privacy", "Export and erase customers"


class ApiKey(TenantModel):
    """A key acts as its member, within its scopes. Only its hash is stored."""

    in_directory = True

    member = models.ForeignKey(Member, models.PROTECT, related_name="keys")
    name = models.CharField(max_length=100)
    hash = models.CharField(max_length=64, unique=True)
    last_four = models.CharField(max_length=4)
    scopes = models.JSONField()
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API key"


class Secret(TenantModel):
    name = models.CharField(max_length=50)
    ciphertext = models.TextField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("tenant", "name"), name="one_secret_a_name"),
        )


class ErasureRecords(models.IntegerChoices):
    """Whether a restore had the records of the erasures that were made after its backup."""

    MISSING = 0
    UNCERTAIN = 1
    AT_HAND = 2


class Restore(TenantModel):
    """What is known of a backup that the tenant was restored from."""

    backup_at = models.DateTimeField()
    is_exact = models.BooleanField()  # If false, `backup_at` is an estimate.
    erasure_records = models.PositiveSmallIntegerField(choices=ErasureRecords)
    owners_were_told = models.BooleanField(default=False)


def _events(prefixes: str) -> models.Q:
    """Ranges, because under row-level security a pattern can use no index and no statistics."""
    return reduce(or_, (models.Q(event__range=(one, f"{one}z")) for one in prefixes.split()))


AUDIT_AREAS = {
    "money": _events("action return billing paused resumed"),
    "access": _events(
        "member invitation key user identity_secret two_factor tenant ownership restore"
    ),
    "privacy": _events("customer memory retention report"),
}
AUDIT_AREAS["setup"] = ~reduce(or_, AUDIT_AREAS.values())


class AuditEntry(TenantModel):
    append_only = True

    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    event = models.CharField(max_length=50)
    details = models.JSONField(default=dict)

    class Meta:
        indexes = (
            models.Index(fields=("tenant", "-created_at"), name="audit_by_time"),
            models.Index(fields=("tenant", "event"), name="audit_by_event"),
            # A rare area's latest entries can lie behind a year of other entries.
            *(
                models.Index(fields=("tenant", "-created_at"), condition=area, name=f"audit_{name}")
                for name, area in AUDIT_AREAS.items()
            ),
        )

    @property
    def all_details(self) -> dict[str, Any]:
        return {**self.details, **(self.text.details if hasattr(self, "text") else {})}


class AuditText(TenantModel):
    """An entry's free text, such as a name or a reason. Unlike the entry, it can be erased."""

    entry = models.OneToOneField(AuditEntry, models.PROTECT, related_name="text")
    details = models.JSONField()
