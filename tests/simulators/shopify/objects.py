"""An order's records as the schema's objects. A field with arguments is a function."""

from graphql import GraphQLError

from tests.simulators.shopify import catalog, sales


def connection(nodes):
    def page(_info, first, after=None, reverse=False, **_options):
        ordered, start = nodes[::-1] if reverse else nodes, int(after or 0)
        more = {"hasNextPage": start + first < len(nodes), "endCursor": str(start + first)}
        return {"nodes": ordered[start : start + first], "pageInfo": more}

    return page


def denied(message):
    return GraphQLError(message, extensions={"code": "ACCESS_DENIED"})


def refused(message):
    return {"userErrors": [{"message": message}]}


def need(books, scope):
    if not {scope, scope.replace("read_", "write_", 1)} & set(books.scopes):
        raise denied(f"Access denied. Required access: `{scope}` access scope.")


def scoped(books, scope, value):
    """A field whose type needs a scope that its parent does not."""
    return lambda _info: need(books, scope) or value


def money(amount):
    # The shop's own currency differs, so reading the wrong one would show.
    return {"presentmentMoney": {"amount": str(amount)}, "shopMoney": {"amount": "1.0"}}


def order(books, given):
    """Without the fields that need a permission of their own."""
    carriage = [_shipping_line(given, one) for one in given["shipping_lines"]]
    transactions = [*map(_transaction, given["transactions"])]
    refunds = [refund(books, given, one) for one in given["refunds"]]
    agreements = [
        {"__typename": "OrderAgreement"},
        *(_edit(books, given, one) for one in given["edits"]),
    ]
    return {
        "name": given["name"],
        "confirmationNumber": given["confirmation"],
        "createdAt": given["created"],
        "cancelledAt": given["cancelled"],
        "currencyCode": books.currency,
        "presentmentCurrencyCode": given["currency"],
        "test": False,
        "sourceIdentifier": given["source"],
        "customAttributes": given["attributes"],
        "customer": scoped(books, "read_customers", given["customer"]),
        "metafield": lambda _info, namespace, key: given["metafields"].get((namespace, key)),
        "suggestedRefund": lambda _info, **asked: _suggested_refund(books, given, asked),
        "shippingLine": {"title": "Standard"} if carriage else None,
        "taxesIncluded": given["tax_included"],
        "dutiesIncluded": given["duties_included"],
        "edited": bool(given["edits"]),
        "agreements": connection(agreements),
        "currentTotalPriceSet": money(sales.current_total(given)),
        "totalReceivedSet": money(received := _settled(given, "SALE", "CAPTURE")),
        "netPaymentSet": money(received - _settled(given, "REFUND")),
        "totalOutstandingSet": money(given["outstanding"]),
        "originalTotalAdditionalFeesSet": money(given["fees"]) if given["fees"] else None,
        "displayFulfillmentStatus": given["shown_as"] or _fulfillment_status(given),
        "fulfillments": [*map(fulfillment, given["parcels"])],
        "totalRefundedShippingSet": money(
            sum(gone["price"] for one in given["refunds"] for gone in one["shipping"].values())
        ),
        "disputes": given["disputes"],
        "shippingLines": connection([one for one in carriage if not one["isRemoved"]]),
        "lineItems": connection([_line(books, given, one) for one in given["lines"]]),
        "transactions": transactions[: books.cut_lists.get("transactions")],
        "transactionsCount": {"count": len(transactions)},
        "refunds": refunds[: books.cut_lists.get("refunds")],
        "returnStatus": "IN_PROGRESS" if given["returns"] else "NO_RETURN",
        "returns": connection([*map(_return, given["returns"])]),
    }


def _settled(given, *kinds):
    done = (one for one in given["transactions"] if one["status"] == "SUCCESS")
    return sum(one["amount"] for one in done if one["kind"] in kinds)


def fulfillment(parcel):
    lists = {"fulfillmentLineItems": _units(parcel["units"]), "events": connection(parcel["scans"])}
    return parcel | lists


def product(given):
    image = given["image"] and {"url": given["image"]}
    return given | {
        "__typename": "Product",
        "onlineStoreUrl": given["publishedAt"] and given["url"],
        "featuredMedia": image and {"__typename": "MediaImage", "preview": {"image": image}},
        "variants": connection([*map(_variant, given["variants"].values())]),
    }


def refund(books, order, given):
    is_net = order["tax_included"] and books.refunded_shipping_is_net
    carriage = {entry["id"]: entry for entry in order["shipping_lines"]}
    shipping = [
        {
            "shippingLine": carriage[id],
            "subtotalAmountSet": money(gone["price"] - gone["tax"] * is_net),
            "taxAmountSet": money(gone["tax"]),
        }
        for id, gone in given["shipping"].items()
    ]
    return given | {
        "transactions": connection([*map(_transaction, given["paid"])]),
        "return": given["return"] and {"id": given["return"]},
        "refundLineItems": _units(given["items"]),
        "refundShippingLines": connection(shipping),
        "duties": [
            {"originalDuty": {"id": id}, "amountSet": money(amount)}
            for id, amount in given["duties"].items()
        ],
    }


def sent(line):
    return {"id": line["sent_as"], "lineItem": {"id": line["id"]}}


def _variant(given):
    options = given["options"] or {"Title": "Default Title"}
    return {
        "id": given["id"],
        "price": f"{given['price']:.2f}",
        "availableForSale": catalog.has_stock(given),
        "inventoryQuantity": given["stock"] or 0,
        "inventoryItem": {"tracked": given["stock"] is not None},
        "selectedOptions": [{"name": name, "value": value} for name, value in options.items()],
    }


def _suggested_refund(books, order, asked):
    """It chooses where to restock each item that the shop stocks."""
    lines = {line["id"]: line for line in order["lines"]}
    return {
        "refundLineItems": [
            {
                "lineItem": {"id": item["lineItemId"]},
                "location": scoped(books, "read_locations", {"id": catalog.LOCATION})
                if lines[item["lineItemId"]]["variant"] and item["restockType"] != "NO_RESTOCK"
                else None,
            }
            for item in asked["refundLineItems"]
        ]
    }


def _units(counts):
    return connection([{"lineItem": {"id": id}, "quantity": n} for id, n in counts.items()])


def _taxes(amount):
    return [{"priceSet": money(amount)}] if amount else []


def _fulfillment_status(order):
    if not any(sales.shipped(order, line) for line in order["lines"]):
        return "UNFULFILLED"
    is_waiting = any(sales.waiting(order, line) for line in order["lines"])
    return "PARTIALLY_FULFILLED" if is_waiting else "FULFILLED"


def _line(books, order, given):
    variant, price = given["variant"], given["unit_price"]
    in_shop = {"shopMoney": {"amount": str(sales.part(price, order["exchange_rate"], 1))}}
    duty = {"id": given["duty_id"], "price": money(given["duty"])}
    return given | {
        "title": given["name"],
        "currentQuantity": sales.refundable(order, given),
        "refundableQuantity": sales.refundable(order, given),
        "unfulfilledQuantity": sales.waiting(order, given),
        "variantTitle": " / ".join((given.get("options") or {}).values()) or None,
        "variant": scoped(books, "read_products", variant and {"id": variant["id"]}),
        "product": scoped(books, "read_products", variant and {"id": variant["product_id"]}),
        "originalUnitPriceSet": money(price) | in_shop,
        "discountAllocations": [{"allocatedAmountSet": money(given["discount"])}],
        "taxLines": _taxes(given["tax"]),
        "duties": [duty | {"taxLines": _taxes(given["duty_tax"])}] if given["duty"] else [],
    }


def _shipping_line(order, given):
    return given | {
        "discountedPriceSet": money(given["price"]),
        "currentDiscountedPriceSet": money(sales.shipping_left(order, given)["price"]),
        "taxLines": _taxes(given["tax"]),
    }


def _transaction(given):
    names = {"manual": "Bank deposit", "gift_card": "Gift card"}
    names["shopify_store_credit"] = "Store credit"
    card = {"__typename": "CardPaymentDetails", "company": "Visa", "number": "•••• 4242"}
    return given | {
        "amountSet": money(given["amount"]),
        "parentTransaction": given["parent"] and {"id": given["parent"]},
        "manualPaymentGateway": given["gateway"] == "manual",
        "formattedGateway": names.get(given["gateway"], "Shopify Payments"),
        "paymentDetails": None if given["gateway"] in names else card,
    }


def _edit(books, order, made):
    nodes = [
        {
            "__typename": "ProductSale" if "line" in sale else "ShippingLineSale",
            "lineType": "PRODUCT" if "line" in sale else "SHIPPING",
            "actionType": "RETURN" if (sale["quantity"] or sale["amount"]) < 0 else "ORDER",
            "quantity": sale["quantity"],
            "totalAmount": money(sale["amount"]),
            "lineItem": _line(books, order, sale["line"]) if "line" in sale else None,
        }
        for sale in made
    ]
    return {"__typename": "OrderEditAgreement", "sales": connection(nodes)}


def _return(given):
    is_refunded = given.get("is_refunded", given["status"] == "CLOSED")
    lines = [
        {"returnReasonNote": ""}
        | entry
        | {"processedQuantity": entry["quantity"] * (given["status"] == "CLOSED")}
        | {"__typename": "ReturnLineItem", "fulfillmentLineItem": sent(entry["line"])}
        | {"refundedQuantity": entry["quantity"] * is_refunded}
        for entry in given["lines"]
    ]
    exchanged = [{"id": one["id"]} for one in given["exchanges"]]
    return given | {
        "returnLineItems": connection(lines),
        "exchangeLineItems": connection(exchanged),
    }
