/** @import { Card, Host, Order, Photo, Source } from "./types" */
import { make, onSubmit, say, when } from "./dom.js";

const TONES = { unfulfilled: "", payment_failed: "bad", shipped: "busy", delivered: "good", cancelled: "" };

/** @param {Order} order */
export const orderCard = (order) => make("article", "card order", ...orderLines(order, "h2"));

/** @param {Order} order @param {"h2" | "strong"} heading */
export function orderLines(order, heading) {
  const more = order.more_items ? ` +${order.more_items}` : "";
  const day = order.placed_at && when(order.placed_at, { dateStyle: "medium", timeZone: "UTC" });
  return [
    make("span", "spread", make(heading, "", say("order", order.number)), make("span", `badge ${TONES[order.status]}`, say(order.status))),
    make("span", "", make("bdi", "", order.items.join(", ") + more)),
    order.tracking?.length ? make("span", "muted small", say("tracking", order.tracking.join(", "))) : "",
    make("span", "spread muted small", make("span", "", day), make("span", "figure", order.total)),
  ];
}

/** @param {Source} source */
export function sourceNote(source) {
  const passage = Object.assign(make("div", "passage"), { innerHTML: source.html });
  const link = Object.assign(make("a", "", say("openPage")), { href: source.url, target: "_blank", rel: "noopener" });
  return make("details", "source small", make("summary", "", say("source", source.title)), passage, source.url && link);
}

/** It has no public address, so it is fetched with the session's token. @param {Photo} photo @param {Host} host */
export function photoFrame({ id, width, height }, host) {
  const image = Object.assign(make("img", ""), { alt: say("photo"), width, height });
  host.call(`photos/${id}`).then(
    (blob) => (image.src = URL.createObjectURL(blob)),
    () => {},
  );
  return make("div", "photo", image);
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
      make("span", "before", make("span", "unseen", `${say("before")} `), make("bdi", "", change.before)),
      make("span", "after", make("span", "unseen", `${say("after")} `), make("bdi", "", change.after)),
    ),
  );
  const element = make(
    "article",
    "card action",
    make("div", "", make("h2", "", card.title), card.order_number && make("p", "muted small", say("order", card.order_number))),
    ...changes,
    make("div", "rows", ...rows),
    card.note && Object.assign(make("p", "note small", card.note), { dir: "auto" }),
    make("p", "status", card.status),
    card.state === "awaiting_customer" && buttons(card, host),
  );
  element.dataset.tone = card.tone;
  element.tabIndex = -1;
  return element;
}

/** @param {Card} card @param {Host} host */
function buttons({ id, digest }, host) {
  const answers = ["confirm", "decline"].map((value, n) => Object.assign(make("button", n ? "" : "primary", say(value)), { value }));
  const form = make("form", "answers", ...answers, Object.assign(make("p", "error"), { role: "alert" }));
  onSubmit(form, (answer) => host.call(`actions/${id}`, { digest, answer }));
  return form;
}
