"""`makegood import` of 100,000 orders, as Shopify's export and as a shop file, and then again."""

import csv
import json
import subprocess
import time

import psutil

from tests.bench.turn import report
from tests.support.records import HOME, order
from tests.support.shop import Shop

ORDERS = 100_000
UNUSED = dict.fromkeys((f"Column {number}" for number in range(58)), "")


def write_export(file):
    address = {
        "Shipping Address1": "1 Oak Lane",
        "Shipping City": "Boston",
        "Shipping Zip": "'02110",
    }
    own = {"Financial Status": "paid", "Fulfillment Status": "fulfilled", "Currency": "USD"}
    own |= {"Subtotal": "280.00", "Shipping": "6.00", "Taxes": "0.00", "Total": "286.00"}
    own |= {"Discount Amount": "0.00", "Refunded Amount": "0.00", "Billing Name": "Ada Amsel"}
    writer = None
    for number in range(ORDERS):
        both = {"Name": f"#{number}", "Email": f"c{number // 2}@example.com"}
        both["Created at"] = "2026-10-07 09:50:26 -0400"
        rows = [
            both | {"Lineitem name": name, "Lineitem quantity": count, "Lineitem price": price}
            for name, count, price in (("Lamp", 1, "240.00"), ("Mug", 2, "20.00"))
        ]
        rows[0] |= own | address | UNUSED
        if writer is None:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)


def write_shop_file(file):
    items = {"Lamp": "240.00", "Mug": ("20.00", 2)}
    for number in range(ORDERS):
        row = order(f"#{number}", f"c{number // 2}@example.com", items, address=HOME)
        file.write(("," if number else '{"orders": [') + json.dumps(row))
    file.write("]}")


def measure(site):
    for name, write in (("Shopify's export", write_export), ("A shop file", write_shop_file)):
        shop, path = Shop(), site.folder / "orders"
        with path.open("w") as file:
            write(file)
        for again in ("", ", again"):
            began, command = time.monotonic(), [site.command, "import", "--tenant", shop.slug, path]
            # A child's `ru_maxrss` starts at its parent's size, so it is watched instead.
            process, most = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
            while process.poll() is None:
                most = max(most, process.memory_info().rss)
                time.sleep(0.1)
            seconds = time.monotonic() - began
            assert shop.store.order(str(ORDERS - 1)).lines[1].quantity == 2
            label = f"{name} of {path.stat().st_size / 1e6:.0f} MB{again}"
            figure = f"{seconds:.0f} s, {most / 1e6:.0f} MB"
            report(label, figure, "under 120 s", met=seconds < 120 and not process.returncode)
