from io import StringIO
from unittest.mock import patch
from uuid import uuid4

import psycopg
import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, migrations, models
from django.db.migrations.loader import MigrationLoader

from accounts import isolation, scope
from accounts.models import AuditEntry, Member, Tenant


def rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


def migrate_with(released, *operations):
    """As though the next release had one more migration of `accounts`."""
    migration, load = migrations.Migration("9999_next", "accounts"), MigrationLoader.load_disk
    migration.dependencies = MigrationLoader(None).graph.leaf_nodes("accounts")
    migration.operations = operations

    def load_with_it(loader):
        load(loader)
        loader.disk_migrations["accounts", migration.name] = migration

    with patch.object(MigrationLoader, "load_disk", load_with_it):
        released.migrate()


@pytest.fixture
def tenants(released):
    """Two, each with history."""
    other = released.model("accounts.Tenant").objects.create(slug="other", widget_key=uuid4().hex)
    for tenant_id in (released.tenant_id, other.id):
        with scope.tenant(tenant_id):
            released.model("accounts.AuditEntry").objects.create(tenant_id=tenant_id, event="old")
    return released.tenant_id, other.id


def events_of(tenant_id):
    with scope.tenant(tenant_id):
        return set(AuditEntry.objects.values_list("event", flat=True))


def rename_events(apps, _editor):
    apps.get_model("accounts", "AuditEntry").objects.update(event="new")


def seen_by_another_connection():
    where = {"host": connection.settings_dict["HOST"], "dbname": connection.settings_dict["NAME"]}
    with psycopg.connect(user="makegood", **where) as other:
        return other.execute("SELECT count(*) FROM accounts_member").fetchone()[0]


def test_no_migration_is_missing():
    output = StringIO()
    call_command("makemigrations", "--check", "--dry-run", stdout=output)
    assert "No changes detected" in output.getvalue()


def test_a_migration_changes_every_tenants_rows_and_then_the_guards_hold_again(released, tenants):
    meanwhile = []
    migrate_with(
        released,
        migrations.AddField("auditentry", "weight", models.IntegerField(null=True)),
        migrations.AlterField("auditentry", "weight", models.IntegerField(default=7)),
        migrations.RunPython(rename_events),
        migrations.RunPython(lambda *_: meanwhile.append(seen_by_another_connection())),
    )
    assert meanwhile == [0]
    assert rows("SELECT id FROM accounts_auditentry") == []
    for tenant_id in tenants:
        assert events_of(tenant_id) == {"new"}
        with scope.tenant(tenant_id):
            assert rows("SELECT DISTINCT tenant_id, weight FROM accounts_auditentry") == [
                (tenant_id, 7)
            ]
    with pytest.raises(IntegrityError, match="append-only"), released.scope():
        AuditEntry.objects.update(event="again")


def test_a_migration_that_fails_changes_nothing_and_opens_nothing(released, tenants):
    with pytest.raises(ZeroDivisionError):
        migrate_with(
            released, migrations.RunPython(rename_events), migrations.RunPython(lambda *_: 1 / 0)
        )
    assert seen_by_another_connection() == 0
    released.migrate()
    assert rows("SELECT id FROM accounts_member") == []
    assert events_of(tenants[1]) == {"old"}


def test_a_changed_guard_is_applied_and_one_that_is_no_longer_wanted_goes(released, monkeypatch):
    released.migrate()
    monkeypatch.setattr(isolation, "OWN_ROWS", f"{isolation.OWN_ROWS} AND false")
    monkeypatch.setattr(Member, "in_directory", False)
    rows("ALTER TABLE accounts_member NO FORCE ROW LEVEL SECURITY")
    released.migrate()
    with released.scope():
        rows("SET LOCAL makegood.directory = 'on'")
        assert (Tenant.objects.count(), Member.objects.count()) == (1, 0)
