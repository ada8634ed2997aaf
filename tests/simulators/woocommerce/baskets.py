"""What a customer buys, in a form that the simulator and a real shop both take."""

from dataclasses import dataclass, field

STOCK = 100_000  # Of each product. The shop manages it, and notes each movement on the order.
TAXED_STATE = "CA"
TAX_RATES = {"standard": {1: "7.25", 2: "2.25"}, "reduced": {3: "5"}}  # Percentages, by id.


@dataclass(frozen=True)
class Product:
    name: str
    price: str
    tax_class: str = "standard"
    options: tuple = ()  # Of a variation.


CATALOGUE = {
    "Lamp": Product("Lamp", "49.99"),
    "Mug": Product("Mug", "9.99"),
    "Book": Product("Book", "14.95"),
    "Pen": Product("Pen", "1.99"),
    "Vase": Product("Vase", "1990"),
    "Tea": Product("Tea", "6.49", "reduced"),
    "Red shirt": Product("Shirt", "24.99", options=(("Size", "S"), ("Colour", "Red"))),
    "Blue shirt": Product("Shirt", "24.99", options=(("Size", "L"), ("Colour", "Blue"))),
}


@dataclass
class Basket:
    items: dict  # Units, by their key in the catalogue.
    shipping: tuple = ("4.95",)  # For each package.
    fees: tuple = ()
    coupon: tuple | None = None  # "percent" or "fixed_cart", and how much.
    status: str = "completed"
    email: str = "alice@example.com"
    customer_id: int = 0
    state: str = TAXED_STATE
    meta: dict = field(default_factory=dict)
    lists_package: bool = False  # As checkout does, on the shipping line.
    # The shop's settings.
    currency: str = "USD"
    tax_included: bool = False
    round_at_subtotal: bool = False
    decimals: int = 2

    @property
    def address(self):
        place = {"address_1": "1 Main St", "address_2": "", "city": "Town", "postcode": "94105"}
        return place | {"first_name": "Ada", "state": self.state, "country": "US"}

    @property
    def package_meta(self):
        listed = ", ".join(f"{CATALOGUE[key].name} &times; {n}" for key, n in self.items.items())
        return [{"key": "Items", "value": listed}] if self.lists_package else []


def fee_name(amount):
    return "Loyalty discount" if amount.startswith("-") else "Gift wrap"
