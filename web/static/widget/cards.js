// What a conversation shows besides text: orders, products, sources, photos, requests and pickers.
/** @import { Attachment, Card, Host, Item, Order, Photo, Pick, Picker, Source } from "./types" */
import { button, make, onSubmit, translate, formatDate } from "./dom.js";

const TONES = { unfulfilled: "", payment_failed: "bad", shipped: "busy", delivered: "good", cancelled: "" };

/** @param {Order} order */
export function orderCard(order) {
  const card = make("article", "card order", ...orderLines(order, "h2"));
  // The server draws parcels and products, and escapes the store's words.
  card.insertAdjacentHTML("beforeend", order.parcels_html ?? "");
  return card;
}

/** A picture that does not load leaves its placeholder. @param {string} html */
export function productsCard(html) {
  const card = Object.assign(make("article", "card products"), { innerHTML: html });
  for (const image of card.querySelectorAll("img")) image.onerror = () => image.remove();
  return card;
}

/** @param {Order} order @param {"h2" | "strong"} heading */
function orderLines(order, heading) {
  const more = order.more_items ? ` +${order.more_items}` : "";
  const day = order.placed_at && formatDate(order.placed_at, { dateStyle: "medium", timeZone: "UTC" });
  return [
    make("span", "spread", make(heading, "", translate("order", order.number)), make("span", `badge ${TONES[order.status]}`, translate(order.status))),
    make("span", "", make("bdi", "", order.items.join(", ") + more)),
    order.tracking?.length ? make("span", "muted small", translate("tracking", order.tracking.join(", "))) : "",
    make("span", "spread muted small", make("span", "", day), make("span", "figure", order.total)),
  ];
}

/** @param {Source} source */
export function sourceNote(source) {
  const passage = Object.assign(make("div", "passage"), { innerHTML: source.html });
  const link = Object.assign(make("a", "", translate("openPage")), { href: source.url, target: "_blank", rel: "noopener" });
  return make("details", "source small", make("summary", "", translate("source", source.title)), passage, source.url && link);
}

/** A photo has no public URL, so it is fetched with the session's token. @param {Photo} photo @param {Host} host */
export function photoFrame({ id, width, height }, host) {
  const image = Object.assign(make("img", ""), { alt: translate("photo"), width, height });
  host.call(`photos/${id}`).then(
    (blob) => (image.src = URL.createObjectURL(blob)),
    () => {},
  );
  return make("div", "photo", image);
}

/** A file from staff. It is only ever saved, never opened here. @param {Attachment} file @param {Host} host */
export function fileButton({ id, name }, host) {
  const form = make("form", "", make("button", "file", make("bdi", "", `↓ ${name}`)), Object.assign(make("p", "error"), { role: "alert" }));
  onSubmit(form, async () => {
    const href = URL.createObjectURL(await host.call(`attachments/${id}`));
    Object.assign(make("a", ""), { href, download: name }).click();
  });
  return form;
}

/** @param {Card} card @param {Host} host */
export function actionCard(card, host) {
  const rows = card.rows.map((row) =>
    make(
      "div",
      "spread",
      make("span", "", make("bdi", "", row.label), row.detail && make("span", "muted small", make("bdi", "", row.detail))),
      make("span", "figure", row.amount),
    ),
  );
  const changes = card.changes.map((change) =>
    make(
      "div",
      "change",
      make("span", "muted small", change.label),
      make("span", "before", make("span", "unseen", `${translate("before")} `), make("bdi", "", change.before)),
      make("span", "after", make("span", "unseen", `${translate("after")} `), make("bdi", "", change.after)),
    ),
  );
  const element = make(
    "article",
    "card action",
    make("div", "", make("h2", "", card.title), card.order_number && make("p", "muted small", translate("order", card.order_number))),
    ...changes,
    make("div", "rows", ...rows),
    card.note && Object.assign(make("p", "note small", card.note), { dir: "auto" }),
    card.code && copyable(card.code),
    make("p", "status", card.status),
    card.label && returnLabel(card.id, card.label, host),
    // No message follows a confirmation that goes to staff, so the card says when to expect one.
    card.state === "awaiting_staff" && card.next_steps && make("p", "muted small", card.next_steps),
    card.state === "awaiting_customer" ? buttons(card, host) : card.can_withdraw && withdrawal(card, host),
  );
  element.dataset.tone = card.tone;
  element.tabIndex = -1;
  return element;
}

/** @param {string} code */
function copyable(code) {
  const text = make("code", "", code);
  const copy = button(translate("copy"), "", () => {
    getSelection()?.selectAllChildren(text);
    // `navigator.clipboard` would need the shop's page to grant the frame a permission.
    if (document.execCommand("copy")) copy.textContent = translate("copied");
  });
  copy.ariaLive = "polite";
  return make("div", "discount spread", text, copy);
}

/** A file is only ever saved, never opened here. @param {string} id @param {NonNullable<Card["label"]>} label @param {Host} host */
function returnLabel(id, { text, url, file_name }, host) {
  const form = make("form", "answers", make("button", "primary", text), Object.assign(make("p", "error"), { role: "alert" }));
  form.style.gridTemplateColumns = "1fr";
  onSubmit(form, async () => {
    if (url) return window.open(url, "_blank", "noreferrer");
    const href = URL.createObjectURL(await host.call(`returns/${id}/label`));
    Object.assign(make("a", ""), { href, download: file_name }).click();
  });
  return form;
}

/** @param {Card} card @param {Host} host */
function buttons({ id, digest }, host) {
  const answers = ["confirm", "decline"].map((value, n) => Object.assign(make("button", n ? "" : "primary", translate(value)), { value }));
  const form = make("form", "answers", ...answers, Object.assign(make("p", "error"), { role: "alert" }));
  onSubmit(form, async (answer) => {
    await host.call(`actions/${id}`, { digest, answer });
    form.onsubmit = (event) => event.preventDefault(); // The card's new state may be a moment behind.
  });
  return form;
}

/** Withdrawing cannot be undone, so it asks first. @param {Card} card @param {Host} host */
function withdrawal({ id, digest }, host) {
  const open = button(translate("withdraw"), "", () => ask(true));
  const keep = button(translate("keepRequest"), "", () => ask(false));
  const question = make("p", "", translate("askWithdraw"));
  const form = make("form", "answers", question, keep, make("button", "danger", translate("yesWithdraw")), Object.assign(make("p", "error"), { role: "alert" }));
  Object.assign(form, { hidden: true, role: "group", ariaLabel: question.textContent });
  /** @param {boolean} isAsking */
  function ask(isAsking) {
    [open.hidden, form.hidden] = [isAsking, !isAsking];
    (isAsking ? keep : open).focus();
  }
  onSubmit(form, () => host.call(`actions/${id}`, { digest, answer: "withdraw" }));
  return make("div", "withdrawal", open, form);
}

/** @typedef {(pick: Pick, label: string) => void} Send */

/** What has been ticked or typed in the picker with this id, to restore when it is redrawn. */
export const ticks = { id: "", values: /** @type {[boolean, string][]} */ ([]) };

/** @param {Picker} picker @param {Send} send */
export function pickerCard(picker, send) {
  const orders = picker.orders.map((order) => {
    const row = button("", "option", () => send({ order: order.number }, translate("order", order.number)));
    row.append(...orderLines(order, "strong"));
    return row;
  });
  const reasons = picker.reasons.map(({ id, label }) => button(label, "option", () => send({ reason: id }, label)));
  const options = (picker.options ?? []).map(({ id, label, detail }) => {
    const row = button("", "option", () => send({ option: id }, label));
    row.append(make("span", "", make("bdi", "", label)), detail && make("span", "muted small", make("bdi", "", detail)));
    return row;
  });
  const form = picker.kind === "form" ? fieldsForm : picker.kind === "items" && itemsForm;
  const card = form ? form(picker, send) : make("div", "picker", ...orders, ...reasons, ...options);
  return Object.assign(card, { role: "group", ariaLabel: translate(`pick_${picker.kind}`), tabIndex: -1 });
}

/** The browser can fill these in. @type {Record<string, string>} */
const AUTOFILL = { address1: "address-line1", address2: "address-line2", city: "address-level2", state: "address-level1", zip: "postal-code", country: "country-name" };

/** @param {Picker} picker @param {Send} send */
function fieldsForm({ id, fields = [] }, send) {
  const inputs = fields.map(({ name, type, required, value, options }, n) => {
    const input = options.length
      ? make("select", "", new Option(), ...options.map((one) => new Option(one.label, one.id)))
      : Object.assign(make("input", ""), { type: type === "integer" ? "number" : type, step: type === "number" ? "any" : "1", maxLength: 500, dir: "auto" });
    return Object.assign(input, { required, autocomplete: AUTOFILL[name] ?? "off", value: ticks.id === id ? ticks.values[n][1] : value });
  });
  const rows = fields.map(({ name, label, required }, n) => make("label", `field for-${name}`, required ? label : translate("optional", label), inputs[n]));
  const form = make("form", "picker", make("div", "fields", ...rows), make("div", "next", make("button", "primary", translate("next"))));
  form.oninput = () => Object.assign(ticks, { id, values: inputs.map((input) => [false, input.value]) });
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = inputs.map((input) => input.value);
    send({ fields: Object.fromEntries(fields.map(({ name }, n) => [name, values[n]])) }, values.filter(Boolean).join("\n"));
  };
  return form;
}

/** @param {Picker} picker @param {Send} send */
function itemsForm({ id, items, shipping }, send) {
  const rows = items.map(itemRow);
  const postage = shipping ? itemRow({ id: "", name: translate("shipping"), label: "", options: "", price: shipping, quantity: 1 }) : null;
  const error = Object.assign(make("p", "error"), { role: "alert" });
  const form = make("form", "picker", ...rows.map(({ row }) => row), postage?.row, make("div", "next", error, make("button", "primary", translate("next"))));
  const all = postage ? [...rows, postage] : rows;
  if (ticks.id === id) all.forEach(({ box, count }, n) => ([box.checked, count.value] = ticks.values[n]));
  form.onchange = () => {
    error.replaceChildren();
    Object.assign(ticks, { id, values: all.map(({ box, count }) => [box.checked, count.value]) });
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const ticked = rows.filter(({ box }) => box.checked);
    const lines = ticked.map(({ item, count }) => `${count.value} × ${item.label}`);
    if (postage?.box.checked) lines.push(translate("shipping"));
    if (!lines.length) return error.replaceChildren(translate("pickOne"));
    send({ items: Object.fromEntries(ticked.map(({ item, count }) => [item.id, +count.value])), shipping: !!postage?.box.checked }, lines.join("\n"));
  };
  return form;
}

/** @param {Item} item */
function itemRow(item) {
  const box = Object.assign(make("input", ""), { type: "checkbox", checked: !!item.ticked });
  const count = make("select", "", ...Array.from({ length: item.quantity }, (_, n) => new Option(`${n + 1}`)));
  const isSeveral = item.quantity > 1;
  const about = make("span", "muted small", item.options && make("bdi", "", item.options), item.options && " · ", isSeveral ? translate("each", item.price) : item.price);
  if (item.ticked) count.value = `${item.ticked}`;
  count.ariaLabel = translate("quantity", item.label);
  count.onchange = () => (box.checked = true);
  const row = make("div", "option", make("label", "", box, make("span", "", make("bdi", "", item.name), about)), isSeveral && count);
  return { item, row, box, count };
}
