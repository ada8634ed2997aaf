// Draws a conversation from its events.
/** @import { Card, FeedEvent, Frame, Handoff, Host, Message, Picker } from "./types" */
import { actionCard, fileButton, orderCard, photoFrame, pickerCard, productsCard, sourceNote } from "./cards.js";
import { arrived, choose } from "./composer.js";
import { button, byId, make, onSubmit, translate, setup, formatDate } from "./dom.js";

/** The typing indicator stops after this long without an update, from a run or from staff. */
const RUN_MS = 45000;
const STAFF_MS = 6000;

export const scroller = byId("scroller");
const log = byId("log");
const writing = byId("writing");
const typing = byId("typing");
const slow = byId("slow");
const offer = byId("offer");
const picker = byId("picker");
const choices = byId("choices");
const contact = byId("contact");
const rating = byId("rating");
const address = byId("address", HTMLInputElement);
let typingTimer = 0;

export function clear() {
  for (const part of [log, picker, choices, writing, slow]) part.replaceChildren();
  writing.hidden = typing.hidden = contact.hidden = rating.hidden = true;
  clearTimeout(typingTimer);
}

/** A long picker stops short of the end, so that its question stays in sight. */
export function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
  const question = picker.offsetHeight ? log.lastElementChild : null;
  if (question) scroller.scrollTop += Math.min(0, question.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 8);
}

// The second half of a double click would land on whatever the first has brought up, such as Confirm.
scroller.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(/** @type {Element} */ (event.target).closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

/** @param {string} text */
const addNotice = (text) => log.append(make("p", "aside", text));

/** Hide the buttons and picker at once, and restore them if the server refuses the choice. @param {Parameters<typeof choose>[0]} choice @param {string} label */
function send(choice, label) {
  scroller.focus();
  offer.hidden = true;
  choose(choice, label, () => (offer.hidden = false));
}

export class Thread {
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  /** The `seq` of each event that counts towards the unread badge. @type {number[]} */
  #news = [];
  #lastOutcome = 0;
  #activeRun = "";
  #pickerId = "";
  /** The latest card to ask for confirmation. Any buttons for other remedies are about that one. */
  #askingId = "";
  #isRated = false;
  #isReachable = false;
  #isWaiting = false;
  isUnderWay = false;

  /** @param {string} id @param {number} seen @param {Host} host */
  constructor(id, seen, host) {
    this.id = id;
    this.seen = seen;
    this.host = host;
    clear();
    this.#offer(setup);
    onSubmit(contact, () => this.#post("contact", { email: address.value }));
    onSubmit(rating, (pressed) => this.#post("rating", { helpful: !!pressed }));
  }

  get unread() {
    return this.#news.filter((seq) => seq > this.seen).length;
  }

  markSeen() {
    const seq = this.#news.at(-1) ?? 0;
    if (seq > this.seen) this.host.call(`conversations/${this.id}/seen`, { seq }).catch(() => {});
    this.seen = Math.max(seq, this.seen);
  }

  /** @param {Frame} frame */
  apply({ events = [], writing: draft, signal }) {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
    for (const event of events) this.#add(event);
    if (draft?.run_id === this.#activeRun) {
      if (draft.same_line === undefined) writing.replaceChildren();
      else [...writing.querySelectorAll("p, li, pre, h1, h2, h3, h4, h5, h6")].at(-1)?.insertAdjacentHTML("beforeend", draft.same_line);
      writing.insertAdjacentHTML("beforeend", draft.html);
      writing.hidden = !writing.hasChildNodes();
    }
    if (signal?.seq) this.seen = Math.max(signal.seq, this.seen);
    else if (signal) this.#showTyping(STAFF_MS);
    else if (events.length || draft) this.#showTyping(this.#activeRun ? RUN_MS : 0);
    if (atEnd && (events.length || draft || signal)) scrollToEnd();
  }

  hideTyping() {
    this.#showTyping(0);
  }

  /** @param {number} duration */
  #showTyping(duration) {
    clearTimeout(typingTimer);
    typing.hidden = !duration || !writing.hidden;
    slow.textContent = "";
    if (!duration) return;
    typingTimer = setTimeout(() => {
      typing.hidden = true;
      slow.textContent = this.#activeRun && translate("slow");
    }, duration);
  }

  /** @param {string} path @param {object} body */
  async #post(path, body) {
    await this.host.call(`conversations/${this.id}/${path}`, body);
    scroller.focus();
  }

  /** @param {FeedEvent} event */
  #add({ seq, type, data }) {
    switch (type) {
      case "message":
        // An outcome's card and the agent's message about it count as one unread item.
        if (data.author === "agent" && this.#news.at(-1) === this.#lastOutcome) this.#news.pop();
        if (data.author !== "customer") this.#news.push(seq);
        return this.#addMessage(data);
      case "action":
        if (data.is_news) this.#news.push((this.#lastOutcome = seq));
        return this.#addCard(data);
      case "photo":
        arrived(data.key);
        return log.append(photoFrame(data, this.host));
      case "orders":
        return log.append(...data.orders.map(orderCard));
      case "products":
        return log.append(productsCard(data.html));
      case "run":
        this.#activeRun = data.status === "queued" ? data.run_id : "";
        writing.hidden = true;
        return;
      case "sign_in":
        return this.host.askSignIn();
      case "signed_in":
        this.host.signedIn();
        contact.hidden = true;
        return addNotice(translate("signedIn", data.email));
      case "handoff":
        return this.#addHandoff(data);
      case "rated":
        rating.hidden = this.#isRated = true;
        return addNotice(translate("rated"));
      case "closed":
        this.isUnderWay = false;
        contact.hidden = true;
        this.#askRating();
        this.#offer({});
        return addNotice(translate("closed"));
    }
  }

  /** @param {Message} message */
  #addMessage(message) {
    const bubble = make("div", `message ${message.author}`, message.text);
    // The server renders Markdown, with no raw HTML, images or script links.
    if (message.html !== undefined) bubble.innerHTML = message.html;
    if (message.author === "staff") bubble.prepend(make("p", "author", message.name || translate("team")));
    if (message.author === "staff") bubble.append(...(message.files ?? []).map((file) => fileButton(file, this.host)));
    bubble.append(...(message.sources ?? []).map(sourceNote));
    bubble.dir = "auto";
    log.append(bubble);
    writing.hidden = this.isUnderWay = true;
    // The menu does not answer what is written for the team, so its buttons stay.
    if (!this.#isWaiting || message.author !== "customer" || message.scripted) this.#offer(message);
    if (message.id) arrived(message.id);
    if (message.author === "customer") (rating.hidden = true), (this.#isRated = false);
    if (message.sources?.length) this.#askRating();
  }

  /** @param {Card} card */
  #addCard(card) {
    const element = actionCard(card, this.host);
    const old = this.#cards.get(card.id);
    const hadFocus = old?.contains(document.activeElement);
    if (old && !card.front) old.replaceWith(element);
    else old?.remove(), log.append(element);
    if (hadFocus) element.focus();
    this.#cards.set(card.id, element);
    if (card.state === "awaiting_customer") this.#askingId = card.id;
    else if (card.id === this.#askingId) for (const one of choices.querySelectorAll(".instead")) one.remove();
    if (card.tone === "good") this.#askRating();
  }

  /** @param {Handoff} handoff */
  #addHandoff({ status, email, opens_at, closes_at }) {
    const isWaiting = status === "requested" || status === "delayed";
    this.#isWaiting = isWaiting || (this.#isWaiting && !!email);
    const day = opens_at ? /** @type {const} */ ({ weekday: "long", month: "short", day: "numeric" }) : {};
    const time = opens_at ?? closes_at;
    const hours = time && translate(opens_at ? "opens_at" : "closes_at", formatDate(time, { ...day, hour: "numeric", minute: "2-digit", timeZoneName: "short" }));
    const isKnown = this.host.isSignedIn();
    this.#isReachable ||= !!email;
    contact.hidden = isKnown || this.#isReachable || !(isWaiting || status === "taken");
    if (status === "resolved") this.#askRating();
    else rating.hidden = true;
    addNotice([translate(status, email), hours, status === "requested" && isKnown && translate("willEmail")].filter(Boolean).join(" "));
    if (status === "reachable" && !isKnown) log.lastElementChild?.append(" ", button(translate("change"), "quiet", () => ((contact.hidden = false), address.focus())));
  }

  #askRating() {
    rating.hidden = this.#isRated || !this.#news.length;
  }

  /** Each message replaces the previous buttons and picker. @param {{ choices?: string[], labels?: string[], instead?: string[], picker?: Picker | null }} message */
  #offer({ choices: texts = [], labels = texts, instead, picker: next }) {
    // A message about an outcome can repeat the picker that is being filled in, which then keeps its ticks.
    const isSame = next?.id === this.#pickerId;
    if ((isSame ? choices : offer).contains(document.activeElement)) scroller.focus();
    choices.replaceChildren(...texts.map((text, n) => button(labels[n], instead?.includes(text) ? "instead" : "", () => send({ text }, labels[n]))));
    if (isSame) return;
    this.#pickerId = next?.id ?? "";
    offer.hidden = false;
    const card = next && pickerCard(next, (pick, label) => send({ pick: { ...pick, picker: next.id } }, label));
    picker.replaceChildren(...(card ? [card] : []));
    if (document.activeElement === scroller) card?.focus({ preventScroll: true });
  }
}
