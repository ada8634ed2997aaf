"""What a shop's staff do through the REST API, alike in the simulator and in a real shop."""

import time
from decimal import Decimal
from html import unescape


class Merchant:
    """It needs `call(method, path, body, **query)`, `id_of(number)` and `product(key)`."""

    platform, tax_class = "woocommerce", "makegood-standard"

    def read(self, number, path="", **query):
        return self.call("GET", f"orders/{self.id_of(number)}{path}", **{"dp": 6} | query)

    def write(self, number, path="", **body):
        return self.call("POST", f"orders/{self.id_of(number)}{path}", body)

    def line(self, number, name):
        return next(x for x in self.read(number)["line_items"] if unescape(x["name"]) == name)

    def ship(self, number):
        self.write(number, status="completed")

    def is_cancelled(self, number):
        order = self.read(number)
        return order["status"] in ("cancelled", "refunded") and not order["date_completed_gmt"]

    def recipient(self, number):
        address = self.read(number)["shipping"]
        return address["first_name"], address["address_1"]

    def refund_by_hand(self, number, amount, units=None):
        """A refund made outside Makegood. `units` are by name, and with none it names no items."""
        each = Decimal(amount) / (sum((units or {}).values()) or 1)
        lines = [
            {"id": self.line(number, name)["id"], "quantity": count}
            | {"refund_total": f"{each * count:.2f}"}
            for name, count in (units or {}).items()
        ]
        return self.refund_lines(number, amount, lines)

    def refund_lines(self, number, amount, lines):
        is_card = self.read(number)["payment_method"] != "bacs"
        wanted = {"amount": amount, "line_items": lines, "api_refund": is_card}
        return self.write(number, "/refunds", **wanted, api_restock=False)

    def refund_parts(self, number, *parts):
        """As the admin's form does. Each part is a line, its units, and what fraction of it."""

        def of(amount, fraction):
            return f"{Decimal(amount) * fraction.numerator / fraction.denominator:.2f}"

        lines = [
            {"id": line["id"], "quantity": units, "refund_total": of(line["total"], fraction)}
            | {
                "refund_tax": [
                    {"id": tax["id"], "refund_total": of(tax["total"], fraction)}
                    for tax in line["taxes"]
                ]
            }
            for line, units, fraction in parts
        ]
        columns = [one for line in lines for one in (line, *line["refund_tax"])]
        amount = sum(Decimal(one["refund_total"]) for one in columns)
        self.refund_lines(number, str(amount), lines)
        return int(amount * 100)

    def delete_refund(self, number, id):
        self.call("DELETE", f"orders/{self.id_of(number)}/refunds/{id}", force="true")

    def add_item(self, number, key):
        self.write(number, line_items=[self.product(key) | {"quantity": 1}])

    def edit_later(self, number, **body):
        """For an edit that leaves no note. An order's dates show only whole seconds."""
        time.sleep(1.01 - time.time() % 1)
        # The admin's page moves the order's date. On the older storage, its lines alone do not.
        self.write(number, customer_note=f"Edited at {time.time()}", **body)

    def add_fee(self, number, amount):
        fee = {"name": "Rush", "total": amount, "tax_class": self.tax_class}
        self.edit_later(number, fee_lines=[fee])

    def note(self, number, text):
        self.write(number, "/notes", note=text, added_by_user=True)

    def fulfil(self, number, units, *, is_sent=True, tracking=""):
        items = [{"item_id": self.line(number, name)["id"], "qty": n} for name, n in units.items()]
        meta = [{"key": "_items", "value": items}, {"key": "_tracking_number", "value": tracking}]
        status = "fulfilled" if is_sent else "unfulfilled"
        self.write(number, "/fulfillments", status=status, is_fulfilled=is_sent, meta_data=meta)

    def open_account(self, email):
        return self.call("POST", "customers", {"email": email})["id"]
