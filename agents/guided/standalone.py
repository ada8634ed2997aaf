"""What guided mode can say with no buttons, as in an email or a suggested reply."""

from agents.context import RunBrief
from agents.guided import earlier_requests, flows, order_numbers, orders, tracking
from agents.guided.intents import Intent
from agents.guided.reading import Reading
from agents.guided.state import Reply, ToolResult, Tools
from agents.wording import Menu
from approvals.states import State
from chat.languages.texts import paragraphs

NO_REPLY = Reply(Menu.CANNOT(), (), is_silent=True)


def reply_to(brief: RunBrief, typed: Reading, tools: Tools) -> Reply:
    """An answer that is complete in itself. Anything else is left to a person."""
    if any(result.get("state") == State.AWAITING_CUSTOMER for _use, result in tools.used):
        return Reply(Menu.CHECK_AND_CONFIRM(), ())  # A model drafted it, and then failed.
    if reply := _answer(brief, typed, tools):
        return reply
    if brief.only_suggests or brief.is_waiting_for_staff or typed.is_only(Intent.THANKS):
        return NO_REPLY
    summary = f"The customer wrote: {typed.text}"[:1000]
    if "hand_off" not in tools or "error" in tools.use("hand_off", summary=summary):
        return Reply(Menu.NO_TEAM(), ())
    return Reply(Menu.TEAM_ASKED(), ())


def _answer(brief: RunBrief, typed: Reading, tools: Tools) -> Reply | None:
    # Staff can add what a suggestion leaves out. Nobody would notice it missing from an answer.
    if typed.may_ask_more and not brief.only_suggests:
        return None
    match tuple(intent for intent in typed.intents if intent != Intent.THANKS):
        case (Intent.QUESTION,) if "search_knowledge" in tools:
            if found := tools.use("search_knowledge", query=typed.text[:500]).get("passages"):
                text = paragraphs(Menu.MAY_HELP(), found[0]["text"])
                return Reply(text, (), citation=found[0]["mark"])
        case (Intent.NEWS,) if brief.requests:
            told = (card.sentence for card in earlier_requests.worth_telling(brief))
            return Reply(paragraphs(*told), ())
        case (Intent.TRACK,) if brief.signed_in and flows.is_supported(Intent.TRACK, tools.names):
            # A parcel that is held up needs a remedy, which is chosen with buttons.
            if (order := _order(typed, tools)) and not tracking.is_held_up(order):
                return Reply(tracking.reply_for(brief, order, tools).text, ())
    return None


def _order(typed: Reading, tools: Tools) -> ToolResult | None:
    """The one order that the message names, or else the customer's only one."""
    if not (numbers := order_numbers.find(typed.text)) and "search_orders" in tools:
        numbers = [one["number"] for one in tools.use("search_orders").get("orders", ())]
    if len(numbers) != 1 or "error" in (order := orders.read(numbers[0], tools)):
        return None
    return order
