// The questions that are answered by picking: an order, items with their quantities, or a reason.
/** @import { Item, Pick, Picker } from "./types" */
import { orderLines } from "./cards.js";
import { button, make, say } from "./dom.js";

/** @typedef {(pick: Pick, label: string) => void} Send */

/** @param {Picker} picker @param {Send} send */
export function pickerCard(picker, send) {
  const orders = picker.orders.map((order) => {
    const row = button("", "option", () => send({ order: order.number }, say("order", order.number)));
    row.append(...orderLines(order, "strong"));
    return row;
  });
  const reasons = picker.reasons.map(({ id, label }) => button(label, "option", () => send({ reason: id }, label)));
  const card = picker.kind === "items" ? itemsForm(picker, send) : make("div", "picker", ...orders, ...reasons);
  return Object.assign(card, { role: "group", ariaLabel: say(`pick_${picker.kind}`), tabIndex: -1 });
}

/** @param {Picker} picker @param {Send} send */
function itemsForm({ items, shipping }, send) {
  const rows = items.map(itemRow);
  const postage = shipping ? itemRow({ id: "", name: say("shipping"), label: "", options: "", price: shipping, quantity: 1 }) : null;
  const error = Object.assign(make("p", "error"), { role: "alert" });
  const form = make("form", "picker", ...rows.map(({ row }) => row), postage?.row, make("div", "next", error, make("button", "primary", say("next"))));
  form.onchange = () => error.replaceChildren();
  form.onsubmit = (event) => {
    event.preventDefault();
    const ticked = rows.filter(({ box }) => box.checked);
    const lines = ticked.map(({ item, count }) => `${count.value} × ${item.label}`);
    if (postage?.box.checked) lines.push(say("shipping"));
    if (!lines.length) return error.replaceChildren(say("pickOne"));
    send({ items: Object.fromEntries(ticked.map(({ item, count }) => [item.id, +count.value])), shipping: !!postage?.box.checked }, lines.join("\n"));
  };
  return form;
}

/** @param {Item} item */
function itemRow(item) {
  const box = Object.assign(make("input", ""), { type: "checkbox" });
  const count = make("select", "", ...Array.from({ length: item.quantity }, (_, n) => new Option(`${n + 1}`)));
  const isSeveral = item.quantity > 1;
  const about = make("span", "muted small", item.options && make("bdi", "", item.options), item.options && " · ", isSeveral ? say("each", item.price) : item.price);
  count.ariaLabel = say("quantity", item.label);
  count.onchange = () => (box.checked = true);
  const row = make("div", "option", make("label", "", box, make("span", "", make("bdi", "", item.name), about)), isSeveral && count);
  return { item, row, box, count };
}
