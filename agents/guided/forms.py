"""The requests that are drafted from a form: a new address, and the tenant's own tools."""

from collections.abc import Mapping

from agents.guided import availability, orders, requests, state
from agents.guided.intents import Intent
from agents.guided.questions import ask_for_form, ask_for_option
from agents.guided.state import MenuState, Reply, ToolResult, Tools
from agents.wording import AddressPart, Menu
from approvals.wording import Label, Refusal
from chat import languages
from chat.languages import folding
from chat.languages.texts import Text, join
from chat.pickers import FormField, Option
from stores.addresses import country_code
from stores.endpoints.definition import Parameter

ADDRESS_PARTS = {
    "address1": AddressPart.STREET(),
    "address2": AddressPart.UNIT(),
    "city": AddressPart.CITY(),
    "state": AddressPart.REGION(),
    "zip": AddressPart.POSTAL_CODE(),
    "country": AddressPart.COUNTRY(),
}
REQUIRED_PARTS = ("address1", "city", "country")
FIELD_TYPES = {"whole number": "integer", "number": "number", "date": "date"}


def order_address_reply(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    if order["status"] != "unfulfilled":
        return orders.too_late_reply(order, Refusal.CANNOT_REDIRECT(), tools)
    if refusal := availability.obstacles(order).refusal("address_change"):
        return orders.with_buttons(refusal, order, tools)
    number, current = order["number"], order.get("address")
    question = Menu.NEW_ADDRESS(order=number)
    return _address_reply(
        question, current, menu_state, tools, "draft_address_change", order_number=number
    )


def account_address_reply(menu_state: MenuState, tools: Tools) -> Reply:
    account = tools.use("get_account") if "get_account" in tools else {}
    if "error" in account:
        return orders.account_failure(account)
    question = Menu.NEW_ACCOUNT_ADDRESS()
    return _address_reply(
        question, account.get("address"), menu_state, tools, "draft_account_address"
    )


def with_account_button(reply: Reply) -> Reply:
    """The address that they mean may be their account's, and not an order's."""
    return reply.with_buttons(state.FLOW_BUTTONS[Intent.ACCOUNT_ADDRESS])


def own_tool_reply(menu_state: MenuState, tools: Tools) -> Reply:
    if (definition := tools.abilities.own.get(menu_state.own_title)) is None:
        return Reply(Menu.PERSON_CAN(), (state.TALK_TO_PERSON,))
    picked = menu_state.picked
    question = Menu.DETAILS_FOR(request=definition.title)
    fields = [_field(parameter) for parameter in definition.parameters]
    if picked.fields or picked.options:
        given = {name: value for name, value in picked.fields.items() if value}
        return _draft_or_ask_again(tools.use(definition.name, **given), fields, menu_state)
    if not fields:
        go_ahead = Option(id=definition.name, label=definition.title)
        return ask_for_option(Menu.PICK_TO_ASK(), [go_ahead], menu_state)
    return ask_for_form(question, fields, menu_state)


def _address_reply(
    question: Text,
    current: Mapping[str, str] | None,
    menu_state: MenuState,
    tools: Tools,
    tool: str,
    **arguments: str,
) -> Reply:
    before = {name: (current or {}).get(name, "") for name in ADDRESS_PARTS}
    fields = [
        FormField(name=name, label=label, required=name in REQUIRED_PARTS, value=before[name])
        for name, label in ADDRESS_PARTS.items()
    ]
    if not (given := menu_state.picked.fields):
        return ask_for_form(question, fields, menu_state)
    if all(given.get(name, "") == value.strip() for name, value in before.items()):
        return ask_for_form(Menu.SAME_ADDRESS(), fields, menu_state)
    parts = {name: value for name, value in given.items() if value}
    parts["country"] = _known_country(parts["country"])
    return _draft_or_ask_again(tools.use(tool, **arguments, **parts), fields, menu_state)


def _draft_or_ask_again(
    result: ToolResult, fields: list[FormField], menu_state: MenuState
) -> Reply:
    if "error" in result and fields:
        return ask_for_form(join(Menu.CANNOT_DRAFT(), result["message"]), fields, menu_state)
    return requests.draft_reply(menu_state, "", result)


def _known_country(typed: str) -> str:
    """Stores know a country by its code or its English name, and not as "Deutschland"."""
    if country_code(typed):
        return typed
    locales = (languages.translator_for(code).locale for code in languages.NAMES)
    names = (pair for locale in locales for pair in locale.territories.items())
    return folding.match(typed, ((code, name) for code, name in names if code.isalpha())) or typed


def _field(parameter: Parameter) -> FormField:
    options = [Option(id=choice, label=choice) for choice in parameter.choices]
    if parameter.type == "yes or no":
        options = [Option(id="true", label=Label.YES()), Option(id="false", label=Label.NO())]
    return FormField.model_validate(
        {
            "name": parameter.name,
            # As on its card. The description is written for a model.
            "label": parameter.name.replace("_", " ").capitalize(),
            "type": FIELD_TYPES.get(parameter.type, "text"),
            "required": parameter.required,
            "options": options,
        }
    )
