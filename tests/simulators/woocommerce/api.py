"""WooCommerce's REST API, version 3: no idempotency, a loose search, and totals that move."""

import re
from decimal import Decimal

from tests.simulators.woocommerce import catalog, stock, totals
from tests.simulators.woocommerce.baskets import Basket
from tests.simulators.woocommerce.calls import Call, Error, now, serials, write_notes

CANNOT_REFUND = "woocommerce_rest_cannot_create_order_refund"
GROUPS = ("line_items", "shipping_lines", "fee_lines")


def answer(books, method, path, query, body, fault=None):
    handler = ROUTES.get(f"{method} {re.sub('[0-9]+', '#', path)}")
    if handler is None:
        raise Error(404, "rest_no_route", "No route was found matching the URL and request method.")
    found = handler(Call(books, query, body, fault, [*map(int, re.findall("[0-9]+", path))]))
    if not (names := query.get("_fields")):
        return found

    def some_of(record):
        return {name: value for name, value in record.items() if name in names.split(",")}

    return list(map(some_of, found)) if isinstance(found, list) else some_of(found)


def line(name, quantity, price, tax_class):
    made = {"id": next(serials), "name": name, "sku": "", "quantity": quantity, "meta_data": []}
    made |= {"product_id": 0, "variation_id": 0}
    return made | {"subtotal": price, "total": price, "tax_class": tax_class}


def package(cost, meta=()):
    method = {"method_id": "flat_rate", "method_title": "Flat rate", "instance_id": ""}
    return method | {"id": next(serials), "total": cost, "meta_data": list(meta)}


def fee(name, amount):
    made = {"id": next(serials), "name": name, "total": amount, "meta_data": []}
    return made | {"tax_class": "standard"}


def sold(books, order, item):
    """The line that a request's item makes. It takes any quantity, whatever is in stock."""
    product = books.products[item.get("variation_id") or item["product_id"]]
    price, tax_class = Decimal(product["price"]) * item["quantity"], product["_tax_class"]
    price = totals.without_tax(price, tax_class) if order["prices_include_tax"] else price
    made = line(product["name"], item["quantity"], price, tax_class) | catalog.on_a_line(product)
    made |= {name: item[name] for name in ("name", "tax_class") if name in item}
    made |= {name: Decimal(item[name]) for name in ("subtotal", "total") if name in item}
    for meta in item.get("meta_data", ()):
        if meta not in [{"key": m["key"], "value": m["value"]} for m in made["meta_data"]]:
            _set_meta(made, **meta)
    return made


def _gateways(call):
    settings = {"secret_key": {"value": "the gateway's secret"}}
    return [
        {"id": id, "method_supports": supports, "settings": settings}
        for id, supports in call.books.gateways.items()
    ]


def _customers(call):
    return [one for one in call.books.customers if one["email"] == call.query["email"]]


def _add_customer(call):
    call.books.customers.append({"id": next(serials), "email": call.body["email"]})
    return call.books.customers[-1]


def _list(call):
    query = call.query
    found = [
        order
        for order in list(call.books.orders.values())
        if order["status"] != "trash"
        and query.get("search", "").lower() in _searched_text(order)
        and str(order["id"]) in query.get("include", str(order["id"])).split(",")
        and int(query.get("customer", order["customer_id"])) == order["customer_id"]
        and int(query.get("parent", order["parent_id"])) == order["parent_id"]
        and order["date_modified_gmt"] > query.get("modified_after", "")
    ]
    return [call.show(order, order) for order in call.page(found[::-1])]


def _searched_text(order):
    """WooCommerce keeps each address's values joined by spaces, and looks for the whole term."""
    values = (order["number"], *order["billing"].values(), *order["shipping"].values())
    return " ".join(map(str, values)).lower()


def _create(call):
    books, body = call.books, call.body
    terms = {"currency": body["currency"], "customer_id": body["customer_id"]}
    order = books.open_order(Basket({}, status="pending", **terms, **books.tax_settings))
    order |= {name: body[name] for name in ("parent_id", "billing", "shipping", "meta_data")}
    order |= {"payment_method": "", "payment_method_title": "", "_captured": "0"}
    order["line_items"] = [sold(books, order, item) for item in body["line_items"]]
    order["shipping_lines"] = [package(one["total"]) | one for one in body["shipping_lines"]]
    totals.recalculate(order)
    if body.get("set_paid") and call.fault != "crash":
        order |= {"status": "processing", "date_paid_gmt": now()}
    write_notes(order, stock.after_status_change(order, books.words))
    return call.show(order, order)


def _update(call):
    order, body = call.order, call.body
    order["shipping"] |= body.get("shipping", {})
    order["billing"] |= body.get("billing", {})
    for meta in body.get("meta_data", ()):
        if meta["key"].startswith("_shipping_"):
            order["shipping"][meta["key"].removeprefix("_shipping_")] = meta["value"]
        else:
            _set_meta(order, **meta)
    for item in body.get("line_items", ()):
        if "id" not in item:
            order["line_items"].append(sold(call.books, order, item))
        edited = (old | item if old["id"] == item.get("id") else old for old in order["line_items"])
        order["line_items"] = [one for one in edited if one["quantity"]]
    order["fee_lines"] += [fee(one["name"], one["total"]) for one in body.get("fee_lines", ())]
    write_notes(order, stock.after_edit(order, call.books.words))
    if body.keys() & {"shipping", "billing", *GROUPS}:
        totals.recalculate(order)
    order |= {"status": body.get("status", order["status"]), "date_modified_gmt": now()}
    if body.get("set_paid") and not order["date_paid_gmt"]:
        order |= {"status": "processing", "date_paid_gmt": now(), "_captured": order["total"]}
    if body.get("status") == "completed":
        order["date_completed_gmt"] = now()
    write_notes(order, stock.after_status_change(order, call.books.words))
    return call.show(order, order)


def _set_meta(order, key, value):
    others = [one for one in order["meta_data"] if one["key"] != key]
    order["meta_data"] = [*others, {"key": key, "value": value}]


def _add_note(call):
    write_notes(call.order, [("manager", call.body["note"])])
    call.order["_notes"][0]["customer_note"] = call.body.get("customer_note", False)
    return call.order["_notes"][0]


def _fulfil(call):
    order = call.order
    call.body["id"] = next(serials)
    order["_fulfillments"].append(call.body)
    if call.body["is_fulfilled"]:
        _set_meta(call.body, "_date_fulfilled", f"{now()}Z")
    sent = [one["meta_data"][0]["value"] for one in order["_fulfillments"] if one["is_fulfilled"]]
    units = sum(item["qty"] for items in sent for item in items)
    refunded = stock.refunded_units(call.books, order)
    is_whole = units + refunded == sum(one["quantity"] for one in order["line_items"])
    status = "fulfilled" if is_whole else "partially_fulfilled" if units else "unfulfilled"
    _set_meta(order, "_fulfillment_status", status)
    return call.body


def _fulfillments(call):
    found = call.order["_fulfillments"]
    return [one | {"is_fulfilled": str(int(one["is_fulfilled"]))} for one in found]


def _edit_fulfillment(call):
    [parcel] = [one for one in call.order["_fulfillments"] if one["id"] == call.ids[1]]
    parcel |= call.body
    return parcel


def _refunds(call):
    """An order that does not exist has an empty list."""
    found = call.books.refunds[call.ids[0]] if call.ids[0] in call.books.orders else []
    return [call.show(made, call.order) for made in call.page(found)]


def _refund(call):
    books, order, body = call.books, call.order, call.body
    amount, made = Decimal(body["amount"]), books.refunds[order["id"]]

    def refuse(english, german):
        raise Error(500, CANNOT_REFUND, german if books.is_german else english)

    def whole(value):
        return totals.rounded(value, order["_decimals"])

    # The posts storage rounds the balance, and the orders table each refund. This is the stricter.
    total, amounts = Decimal(order["total"]), [Decimal(one["amount"]) for one in made]
    left = min(whole(total - sum(amounts)), total - sum(map(whole, amounts)))
    if amount > left:
        refuse("Invalid refund amount.", "Der Betrag der Erstattung ist ungültig.")
    if pays := body.get("api_refund", True):
        if "refunds" not in books.gateways[order["payment_method"]]:
            cause = "The payment gateway for this order does not support automatic refunds."
            refuse(cause, "Diese Zahlungsart kann nicht erstatten.")
        if amount * 100 > Decimal(order["_captured"]) * 100 - sum(books.paid[order["id"]]):
            order["_refused"].append(int(amount * 100))
            refuse("More than was captured.", "Mehr als eingezogen wurde.")
        if call.fault != "crash":
            books.paid[order["id"]].append(int(amount * 100))
    if call.fault == "gateway_timeout":
        raise Error(500, CANNOT_REFUND, "cURL error 28: Operation timed out")
    asked = {part["id"]: part for part in body.get("line_items", ())}
    refund = {
        "id": next(serials),
        "_order": order["id"],
        "date_created_gmt": now(),
        "amount": body["amount"],
        "reason": body.get("reason", ""),
        "refunded_payment": pays and call.fault != "crash",
        "meta_data": body.get("meta_data", []),
    } | {
        group: [_refunded(one, asked[one["id"]]) for one in order[group] if one["id"] in asked]
        for group in GROUPS
    }
    made.insert(0, refund)
    if body.get("api_restock", True):
        write_notes(order, stock.after_refund(order, asked, books.words))
    tax = sum(part["total_tax"] for group in GROUPS for part in refund[group])
    summary = {"id": refund["id"], "reason": refund["reason"], "total": -amount, "total_tax": tax}
    order["refunds"].insert(0, summary)
    is_whole = amount == left and not _has_free_units_left(order, made)
    order |= {
        "status": "refunded" if is_whole else order["status"],
        "date_modified_gmt": now(),
    }
    return call.show(refund, order)


def _has_free_units_left(order, refunds):
    """An order with a free item is wholly refunded only once all of its units are."""
    lines = [*order["line_items"], *(line for one in refunds for line in one["line_items"])]
    has_free_item = any(not line["total"] for line in order["line_items"])
    return has_free_item and sum(line["quantity"] for line in lines) > 0


def _refunded(original, asked):
    taxes = [
        {"id": tax["id"], "total": -Decimal(tax["refund_total"])}
        for tax in asked.get("refund_tax", ())
    ]
    meta = [{"key": "_refunded_item_id", "value": str(original["id"])}]
    part = {"id": next(serials), "total": -Decimal(asked["refund_total"]), "meta_data": meta}
    part |= {"taxes": taxes, "total_tax": sum(tax["total"] for tax in taxes)}
    return part | ({"quantity": -asked.get("quantity", 0)} if "quantity" in original else {})


def _delete_refund(call):
    """The order keeps its status, even `refunded`."""
    order = call.order
    for kept in (call.books.refunds[order["id"]], order["refunds"]):
        kept[:] = [one for one in kept if one["id"] != call.ids[1]]
    return {}


ROUTES = catalog.ROUTES | {
    "GET payment_gateways": _gateways,
    "GET customers": _customers,
    "POST customers": _add_customer,
    "GET orders": _list,
    "POST orders": _create,
    "POST orders/batch": lambda _call: [],
    "GET orders/#": lambda call: call.show(call.order, call.order),
    "POST orders/#": _update,
    "GET orders/#/notes": lambda call: call.order["_notes"],
    "POST orders/#/notes": _add_note,
    "GET orders/#/fulfillments": _fulfillments,
    "PUT orders/#/fulfillments/#": _edit_fulfillment,
    "POST orders/#/fulfillments": _fulfil,
    "GET orders/#/refunds": _refunds,
    "POST orders/#/refunds": _refund,
    "DELETE orders/#/refunds/#": _delete_refund,
}
