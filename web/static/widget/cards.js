/** @import { Card, Order, Source } from "./types" */
import { button, make } from "./dom.js";

/** @typedef {(card: Card, answer: "confirm" | "decline") => Promise<void>} Answer */

const STATUS = {
  unfulfilled: ["Being prepared", ""],
  shipped: ["On its way", "busy"],
  delivered: ["Delivered", "good"],
  cancelled: ["Cancelled", ""],
};

/** @param {Order} order */
export function orderCard(order) {
  const [status, tone] = STATUS[order.status];
  const more = order.more_items ? ` and ${order.more_items} more` : "";
  const placed = order.placed_at && new Date(order.placed_at);
  const day = placed && placed.toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
  return make(
    "article",
    "card order",
    make("div", "spread", make("h2", "", `Order ${order.number}`), make("span", `badge ${tone}`, status)),
    make("p", "", order.items.join(", ") + more),
    order.tracking.length > 0 && make("p", "muted small", `Tracking: ${order.tracking.join(", ")}`),
    make("div", "spread muted small", make("span", "", day), make("span", "figure", order.total)),
  );
}

/** @param {Source} source */
export function sourceNote(source) {
  const passage = Object.assign(make("div", "passage"), { innerHTML: source.html });
  const link = Object.assign(make("a", "", "Open the page"), { href: source.url, target: "_blank", rel: "noopener" });
  return make("details", "source small", make("summary", "", `Source: ${source.title}`), passage, source.url && link);
}

/** @param {Card} card @param {Answer} answer */
export function actionCard(card, answer) {
  const rows = card.rows.map((row) =>
    make(
      "div",
      "spread",
      make("span", "", row.label, row.detail && make("span", "muted small", ` ${row.detail}`)),
      make("span", "figure", row.amount),
    ),
  );
  const changes = card.changes.map((change) =>
    make(
      "div",
      "change",
      make("span", "muted small", change.label),
      make("span", "before", make("span", "unseen", "From "), change.before),
      make("span", "after", make("span", "unseen", "to "), change.after),
    ),
  );
  const element = make(
    "article",
    "card action",
    make("div", "", make("h2", "", card.title), card.order_number && make("p", "muted small", `Order ${card.order_number}`)),
    ...changes,
    make("div", "rows", ...rows),
    card.note && make("p", "note small", card.note),
    make("p", "status", card.status),
    card.state === "awaiting_customer" && buttons(card, answer),
  );
  element.dataset.tone = card.tone;
  return element;
}

/** @param {Card} card @param {Answer} answer */
function buttons(card, answer) {
  const error = Object.assign(make("p", "error"), { role: "alert" });
  const confirm = button("Confirm", "primary", () => press("confirm"));
  const decline = button("No, thanks", "", () => press("decline"));

  /** @param {"confirm" | "decline"} choice */
  async function press(choice) {
    confirm.disabled = decline.disabled = true;
    error.textContent = "";
    try {
      await answer(card, choice);
    } catch (refusal) {
      error.textContent = /** @type {Error} */ (refusal).message;
      confirm.disabled = decline.disabled = false;
    }
  }

  return make("div", "answers", confirm, decline, error);
}
