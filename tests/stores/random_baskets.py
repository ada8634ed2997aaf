"""Random WooCommerce orders, with earlier refunds, and what each line is then owed."""

from fractions import Fraction
from math import floor

from tests.simulators.woocommerce.baskets import CATALOGUE, Basket
from tests.stores.refunding import Sale, decimal, exact

EARLIER = ("amount", "recorded only", "units", "line", "part of a line", "shipping", "fee")


def basket(rng, email):
    keys = rng.sample(sorted(CATALOGUE.keys() - {"Vase"}), rng.randint(1, 4))
    items = {key: rng.randint(1, 4) for key in keys}
    goods = int(sum(exact(CATALOGUE[key].price) * units for key, units in items.items()))
    fees = [decimal(rng.randint(50, 9_00)), decimal(-rng.randint(10, goods // 4))]
    coupons = [
        None,
        ("percent", "10"),
        ("percent", "33"),
        ("fixed_cart", "1" if goods < 20_00 else "5"),
    ]
    return Basket(
        items,
        shipping=rng.choice([(), ("4.95",), ("4.95", "7.33")]),
        fees=tuple(fee for fee in fees if rng.random() < 0.35),
        coupon=rng.choice(coupons),
        email=email,
        tax_included=rng.random() < 0.5,
        round_at_subtotal=rng.random() < 0.5,
    )


def sell(books, basket, earlier, rng):
    """Gives the sale, and the refunds that were recorded without the gateway."""
    number = books.sell(basket)
    order = books.read(number)

    def charged(part):
        net = exact(part["total"])
        is_rounded = not basket.round_at_subtotal and net > 0
        return (floor(net + Fraction(1, 2)) if is_rounded else net) + exact(part["total_tax"])

    items, packages = order["line_items"], order["shipping_lines"]
    fees = [fee for fee in order["fee_lines"] if charged(fee) > 0]
    discount = sum(charged(fee) for fee in order["fee_lines"] if fee not in fees)
    rate = 1 + discount / sum(map(charged, items))
    owed = {x["id"]: [x["quantity"], charged(x) * rate] for x in items}
    owed |= {x["id"]: [1, charged(x)] for x in (*fees, *packages)}
    total, recorded = int(exact(order["total"])), []
    untouched = {"shipping": packages[:], "fee": fees[:], "items": items[:]}
    for form in earlier:
        left = total - sum(books.gone(number)) - sum(recorded)
        lines = untouched.get(form, untouched["items"])
        if form == "amount" and left:
            books.refund_by_hand(number, decimal(rng.randint(1, left // 3 + 1)))
        elif form == "recorded only" and left:
            recorded.append(rng.randint(1, left // 3 + 1))
            books.write(number, "/refunds", amount=decimal(recorded[-1]), api_refund=False)
        elif lines and charged(line := lines.pop(rng.randrange(len(lines)))) + 2 < left:
            units = rng.randint(1, line["quantity"]) if form == "units" else 0
            part = Fraction(units, line["quantity"]) if units else Fraction(rng.randint(1, 3), 4)
            amount = books.refund_parts(
                number, (line, units, Fraction(1) if form == "line" else part)
            )
            count, share = owed[line["id"]]
            # An amount that comes to whole units is for those units.
            whole = (n for n in range(1, count) if abs(amount - share * n / count) <= 2)
            units = units or next(whole, 0)
            is_used_up = units == count or share - amount < 2
            owed[line["id"]] = [0, 0] if is_used_up else [count - units, share - amount]
    shipping = sum(owed.pop(package["id"])[1] for package in packages)
    owed = {str(id): tuple(rest) for id, rest in owed.items()}
    return Sale(number, total, owed, shipping, basket.email), recorded
