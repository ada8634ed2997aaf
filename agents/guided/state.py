"""The menu's buttons, its stored state, and its replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import BaseModel, Field

from agents.guided.intents import Intent
from agents.wording import Button
from approvals.policy.rules import Category, Remedy, Rules
from chat.languages import texts
from chat.languages.texts import Text
from chat.pickers import Picker
from stores.endpoints.definition import Definition

BUTTONS = {one.source: one for one in vars(Button).values() if isinstance(one, texts.Wording)}
TALK_TO_PERSON, NEWS = Button.PERSON.source, Button.NEWS.source
FLOW_BUTTONS = {
    Intent.TRACK: Button.TRACK.source,
    Intent.REFUND: Button.REFUND.source,
    Intent.RETURN: Button.RETURN.source,
    Intent.CANCEL: Button.CANCEL.source,
    Intent.PERSON: TALK_TO_PERSON,
    Intent.MORE: Button.MORE.source,
    Intent.NEWS: NEWS,
    Intent.EXCHANGE: Button.EXCHANGE.source,
    Intent.ADDRESS: Button.ADDRESS.source,
    Intent.ACCOUNT_ADDRESS: Button.ACCOUNT_ADDRESS.source,
    Intent.DELIVERY: Button.DELIVERY.source,
    Intent.PAYMENT: Button.PAYMENT.source,
    Intent.TAKE_BACK: Button.TAKE_BACK.source,
    Intent.QUESTION: Button.QUESTION.source,
}
# Also a new agent's suggestions, which a language model may answer.
MAIN_MENU = tuple(FLOW_BUTTONS.values())[:5]
FULL_MENU = (*MAIN_MENU[:-1], Button.MORE.source, TALK_TO_PERSON)
# These act on the order that the reply is about.
CANCEL = Button.CANCEL_THIS.source
ORDER_BUTTONS = {
    Intent.REFUND: Button.REFUND_THIS.source,
    Intent.RETURN: Button.RETURN_THIS.source,
    Intent.CANCEL: CANCEL,
    Intent.EXCHANGE: Button.EXCHANGE_THIS.source,
    Intent.ADDRESS: Button.ADDRESS_THIS.source,
    Intent.DELIVERY: Button.DELIVERY_THIS.source,
}
# The same flow leads to replacements and codes. An agent that cannot refund must not say so.
WITHOUT_REFUNDS = {
    Button.REFUND.source: Button.PROBLEM.source,
    Button.REFUND_THIS.source: Button.PROBLEM_HERE.source,
}
KEEP_ORDER, OTHER_ORDERS = Button.KEEP_ORDER.source, Button.OTHER_ORDERS.source
ANOTHER_ORDER, KEEP_REQUESTS = Button.ANOTHER_ORDER.source, Button.KEEP_REQUESTS.source
ADD_ITEM, MORE_ITEMS = Button.ADD_ITEM.source, Button.MORE_ITEMS.source
CANCEL_SOME, CANCEL_PICKED = Button.CANCEL_SOME.source, Button.CANCEL_PICKED.source
NOT_ARRIVED, PHOTO_ATTACHED = Button.NOT_ARRIVED.source, Button.PHOTO_ATTACHED.source
REMEDY_BUTTONS = {
    Remedy.REFUND: Button.REFUND_INSTEAD.source,
    Remedy.REPLACEMENT: Button.REPLACEMENT_INSTEAD.source,
    Remedy.STORE_CREDIT: Button.CREDIT_INSTEAD.source,
    Remedy.RETURN: Button.RETURN_INSTEAD.source,
    Remedy.EXCHANGE: Button.EXCHANGE_INSTEAD.source,
    Remedy.DISCOUNT: Button.DISCOUNT_INSTEAD.source,
}
DISCOUNT_FOR_DELAY = Button.DISCOUNT_FOR_DELAY.source
REQUESTS = (*ORDER_BUTTONS, Intent.PAYMENT, Intent.ACCOUNT_ADDRESS)  # These end in a draft.
ABOUT_AN_ORDER = (*ORDER_BUTTONS, Intent.PAYMENT, Intent.TRACK, Intent.NEWS)

Question = Literal[
    "order", "items", "reason", "photo", "cancellation", "option", "form", "question"
]
ToolResult = dict[str, Any]  # A tool's result, plus its observation's `message` and `obstacles`.


def label_for(choice: str) -> Text:
    """Built-in buttons are translated. A shop's own suggestion, or an item's name, is not."""
    return BUTTONS[choice]() if choice in BUTTONS else choice


class Selection(BaseModel):
    """The picks that a draft is built from. It never holds the text of a message."""

    items: dict[str, int] = {}
    shipping: bool = False
    category: Category | None = None
    remedy: Remedy | None = None  # Until they choose, it is the first on offer.
    cancellation: bool = False
    only_some: bool = False  # The cancellation is for `items`, and not for the order.
    options: list[str] = []  # The id that answered each of the flow's lists.
    fields: dict[str, str] = {}


class RemedyOffer(BaseModel):
    """What the buttons for the other remedies act on."""

    intent: Intent
    order: str
    picked: Selection
    action_id: str = ""  # The draft that another remedy would take the place of.
    buttons: tuple[str, ...] = ()  # Those beside that draft.


class Deferred(BaseModel):
    """What else a message asked for, to be offered once the first request is finished."""

    intents: tuple[Intent, ...] = ()
    abandoned: tuple[Intent, ...] = ()  # Those of `intents` that were begun. They are offered once.
    order: str | None = None  # Set if it named exactly one order and at most one flow.
    orders: tuple[str, ...] = ()  # Set if it named several orders.
    question: str = ""  # To search for, if they choose "I have a question".


class MenuState(BaseModel):
    """Where the customer is in the menu, carried from one run to the next."""

    intent: Intent | None = None
    order: str | None = None
    typed_for: Intent | None = None  # The flow, if the order was typed and not picked.
    guesses: tuple[Intent, ...] = ()  # On offer, when the message was not clear.
    answered: Intent | None = None  # What the latest reply was for, even if it ended that flow.
    question: str = ""
    own_title: str = ""  # The button of the tenant's own tool that was chosen.
    asked: Question | None = None
    skip: int = 0  # How many orders or items come before the current page.
    shown: int = 0  # How many are on the current page.
    picked: Selection = Field(default_factory=Selection)
    offer: RemedyOffer | None = None
    rest: Deferred = Field(default_factory=Deferred)
    is_for_team: bool = False  # The customer has been told that their messages now go to staff.

    @property
    def is_asking(self) -> bool:
        """Whether a question is open, or another request waits for its turn."""
        return bool(self.asked or self.guesses) or self.rest != Deferred()


@dataclass(frozen=True)
class Reply:
    text: Text
    choices: tuple[str, ...] = FULL_MENU
    menu_state: MenuState = field(default_factory=MenuState)
    picker: Picker | None = None
    citation: str = ""  # The citation mark of the quoted passage.
    is_silent: bool = False  # Recorded, but not sent to the customer.

    def with_buttons(self, *buttons: str) -> "Reply":
        """The button for a person stays last."""
        others = [choice for choice in self.choices if choice != TALK_TO_PERSON]
        person = [choice for choice in self.choices if choice == TALK_TO_PERSON]
        return replace(self, choices=(*others, *buttons, *person))


@dataclass
class ToolRequest(Exception):
    """Raised when the menu needs a tool's result. After the call, the menu runs again."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Abilities:
    names: frozenset[str]  # Of the tools that the menu may use.
    own: Mapping[str, Definition]  # The tenant's own tools that it can draft, by their buttons.
    rules: Rules
    hidden: Mapping[str, frozenset[str]]  # By tool, the arguments that this store cannot honour.


@dataclass(frozen=True)
class Tools:
    abilities: Abilities
    used: Sequence[tuple[ToolRequest, ToolResult]]  # The calls made so far in this run.

    @property
    def names(self) -> frozenset[str]:
        return self.abilities.names

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def takes(self, tool: str, argument: str) -> bool:
        return tool in self and argument not in self.abilities.hidden[tool]

    def use(self, tool: str, /, **arguments: object) -> ToolResult:
        wanted = ToolRequest(tool, arguments)
        for use, result in self.used:
            if use == wanted:
                return result
        raise wanted
