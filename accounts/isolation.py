"""What PostgreSQL enforces on every tenant table.

It is derived from the models after each `migrate`, so a new table cannot be forgotten.
"""

from collections.abc import Iterator

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.db.backends.utils import truncate_name

from accounts.models import TenantModel

OWN_ROWS = "tenant_id = NULLIF(current_setting('makegood.tenant', true), '')::uuid"
# History goes only with the whole of a tenant that its owner has deleted.
REFUSE_CHANGE = """
    CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF TG_OP = 'DELETE' AND EXISTS (
            SELECT FROM accounts_tenant WHERE closed_at IS NOT NULL
            AND id::text = current_setting('makegood.tenant', true)
        ) THEN RETURN NULL; END IF;
        RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
    END $$
"""
EXISTING = """
    SELECT polrelid::regclass::text, polname FROM pg_policy
    UNION SELECT conrelid::regclass::text, conname FROM pg_constraint
    UNION SELECT tgrelid::regclass::text, tgname FROM pg_trigger
"""


def tenant_models() -> list[type[TenantModel]]:
    return [model for model in apps.get_models() if issubclass(model, TenantModel)]


def require_a_bound_role() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user")
        if cursor.fetchone()[0]:
            raise ImproperlyConfigured(
                "DATABASE_URL names a role that row-level security does not bind, so tenants "
                "would not be kept apart. Use a role with neither SUPERUSER nor BYPASSRLS:\n"
                "  CREATE ROLE makegood LOGIN PASSWORD '…';\n"
                "  CREATE DATABASE makegood OWNER makegood;"
            )


@transaction.atomic
def enforce(**_signal: object) -> None:
    tables = set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        cursor.execute(REFUSE_CHANGE)
        cursor.execute(EXISTING)
        existing = set(cursor.fetchall())
        for model in tenant_models():
            if model._meta.db_table not in tables:
                continue
            for table, name, statement in _guards(model):
                if (table, name) not in existing:
                    cursor.execute(statement)
                    existing.add((table, name))


def _guards(model: type[TenantModel]) -> Iterator[tuple[str, str, str]]:
    table = model._meta.db_table
    yield (
        table,
        "own_rows",
        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
        f"CREATE POLICY own_rows ON {table} USING ({OWN_ROWS})",
    )
    if model.in_directory:
        yield (
            table,
            "directory",
            f"CREATE POLICY directory ON {table} FOR SELECT"
            " USING (current_setting('makegood.directory', true) = 'on')",
        )
    if model.append_only:
        yield (
            table,
            "append_only",
            f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table}"
            " FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()",
        )
    # A plain foreign key ignores row-level security, and could point at another tenant's row.
    for field in model._meta.fields:
        related = field.related_model
        if isinstance(related, type) and issubclass(related, TenantModel):
            target = related._meta.db_table
            unique = truncate_name(f"{target}_tenant_row", 63)
            yield (
                target,
                unique,
                f"ALTER TABLE {target} ADD CONSTRAINT {unique} UNIQUE (id, tenant_id)",
            )
            name = f"{field.column}_same_tenant"
            yield (
                table,
                name,
                f"ALTER TABLE {table} ADD CONSTRAINT {name} FOREIGN KEY ({field.column}, tenant_id)"
                f" REFERENCES {target} (id, tenant_id) DEFERRABLE INITIALLY DEFERRED",
            )
