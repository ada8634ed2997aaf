import json
import logging
from contextlib import suppress

from accounts import scope
from makegood import logs
from tests.simulators.models import call
from tests.support.waiting import until


def test_a_workers_lines_are_json_with_the_ids_and_none_of_the_words(shop):
    def lines():
        found = [
            one for one in shop.site.worker.log.read_text().splitlines() if str(shop.id) in one
        ]
        return [json.loads(one) for one in found] if "to verified" in "".join(found) else None

    shop.script(call("draft_refund", order_number="1001", item_ids=["mug"], reason="Zebras"))
    [action] = shop.api.actions(run := shop.api.say("Zebras broke it"))
    shop.api.answer(action, "confirm")
    written = until(lines)
    [paid] = [line for line in written if line["message"].endswith("to verified")]
    assert (paid["tenant"], paid["run"], paid["action"]) == (str(shop.id), run["id"], action["id"])
    assert (written[0]["run"], "Zebras" in str(written)) == (run["id"], False)


def test_an_error_names_the_tenant_whose_work_it_broke(still_shop):
    with suppress(ValueError), still_shop.scope():
        raise (error := ValueError('Bearer hunter2 "quoted"\nline'))
    record = logging.LogRecord("any", logging.ERROR, "", 0, "Broke", (), (ValueError, error, None))
    line = json.loads(logs.JsonFormatter().format(record))
    assert (scope.current_or_none(), line["tenant"]) == (None, str(still_shop.id))
    assert line["traceback"].endswith('Bearer [hidden] "quoted"\nline')


def test_the_link_that_confirms_a_request_is_not_logged():
    line = "Conflict: /chat/key/requests/mgreq_1a2b.s3cret/"
    record = logging.LogRecord("any", logging.WARNING, "", 0, line, (), None)
    assert "s3cret" not in logs.Formatter().format(record)
