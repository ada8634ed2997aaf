from django.db import migrations

# A closed conversation is in no queue and is never unread, so it is left as it is.
FILL = """
    WITH latest AS (
        SELECT conversation.id,
            coalesce(max(seq) FILTER (WHERE author = 'customer'), 0) AS customer_seq,
            coalesce(max(seq) FILTER (WHERE author = 'staff'), 0) AS staff_seq
        FROM chat_conversation AS conversation
        LEFT JOIN LATERAL (
            SELECT seq, coalesce(data ->> 'author', 'customer') AS author FROM chat_event
            WHERE conversation_id = conversation.id AND type IN ('message', 'photo')
        ) AS message ON true
        WHERE closed_at IS NULL AND mode = 'live' GROUP BY conversation.id
    )
    UPDATE chat_conversation AS conversation SET
        customer_seq = latest.customer_seq,
        preview_author = CASE
            WHEN staff_seq > latest.customer_seq THEN 'staff'
            WHEN latest.customer_seq > 0 THEN 'customer' ELSE '' END,
        needs_person = handed_off_at IS NOT NULL
            AND (taken_by_id IS NULL OR latest.customer_seq > staff_seq),
        waiting_since = coalesce(greatest(handed_off_at, (
            SELECT min(created_at) FROM chat_event
            WHERE conversation_id = conversation.id AND seq > staff_seq AND staff_seq > 0
            AND type IN ('message', 'photo') AND coalesce(data ->> 'author', 'customer') = 'customer'
        )), created_at)
    FROM latest WHERE latest.id = conversation.id
"""


class Migration(migrations.Migration):
    dependencies = [("chat", "0015_queue")]

    operations = [migrations.RunSQL(FILL, migrations.RunSQL.noop)]
