"""Managed stock, and the notes that its movements leave on an order."""

from tests.simulators.woocommerce.baskets import STOCK

TAKEN_IN = ("processing", "on-hold", "completed")
RETURNED_IN = ("cancelled", "pending")
# The shop's name for itself, then its words for taking, returning and adjusting stock.
ENGLISH = ("WooCommerce", "Stock levels reduced:", "Stock levels increased:", "Adjusted stock:")
TRANSLATED = ("ووکامرس", "Lagerbestand reduziert:", "Lagerbestand erhöht:", "Bestand angepasst:")


def after_status_change(order, words):
    """Gives the notes to add, each as its author and its text."""
    shop, reduced, increased, _ = words
    if order["status"] not in (*TAKEN_IN, *RETURNED_IN):
        return []
    takes = order["status"] in TAKEN_IN
    moves = _move(order, takes=takes)
    return [(shop, f"{reduced if takes else increased} {', '.join(moves)}")] if moves else []


def after_edit(order, words):
    """A line that the API removes leaves no note."""
    moves = _move(order, takes=True) if order["status"] in TAKEN_IN else []
    return [("manager", f"{words[3]} {move}") for move in moves]


def _move(order, *, takes):
    moves = []
    for line in order["line_items"]:
        before, after = line.get("_taken", 0), line["quantity"] * takes
        line["_taken"] = after
        if before != after:
            moves.append(f"{line['name']} ({STOCK - before}&rarr;{STOCK - after})")
    return moves
