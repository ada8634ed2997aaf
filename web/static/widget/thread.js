// Draws a conversation from its events.
/** @import { Card, FeedEvent, Frame, Message } from "./types" */
/** @import { Answer } from "./cards.js" */
import { actionCard, orderCard, sourceNote } from "./cards.js";
import { button, byId, make } from "./dom.js";

const HANDOFF = {
  requested: "We've asked our team to join. Their reply will appear here.",
  taken: "A person from our team has joined.",
  ended: "You're back with the assistant.",
};

const scroller = byId("scroller", HTMLElement);
const log = byId("log", HTMLElement);
const writing = byId("writing", HTMLElement);
const typing = byId("typing", HTMLElement);
const choices = byId("choices", HTMLElement);
const suggestions = JSON.parse(byId("suggestions", HTMLScriptElement).text);

export function clear() {
  log.replaceChildren();
  choices.replaceChildren();
  writing.replaceChildren();
  writing.hidden = typing.hidden = true;
}

export function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
}

export class Thread {
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  #activeRun = "";

  /** @param {{ send(text: string): void, answer: Answer, askSignIn(): void, signedIn(): void }} on */
  constructor(on) {
    this.on = on;
    clear();
    this.#offer(suggestions);
  }

  /** @param {Frame} frame */
  apply({ events = [], writing: draft }) {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
    for (const event of events) this.#add(event);
    if (draft?.run_id === this.#activeRun) {
      writing.innerHTML = draft.html;
      writing.hidden = false;
    }
    typing.hidden = !this.#activeRun || !writing.hidden;
    if (atEnd && (events.length || draft)) scrollToEnd();
  }

  /** @param {FeedEvent} event */
  #add({ type, data }) {
    switch (type) {
      case "message":
        return this.#say(data);
      case "action":
        return this.#show(data);
      case "orders":
        return log.append(...data.orders.map(orderCard));
      case "run":
        this.#activeRun = data.status === "queued" ? data.run_id : "";
        writing.hidden = true;
        return;
      case "sign_in":
        return this.on.askSignIn();
      case "signed_in":
        this.on.signedIn();
        return log.append(make("p", "aside", `Signed in as ${data.email}`));
      case "handoff":
        return log.append(make("p", "aside", HANDOFF[data.status]));
      case "closed":
        return log.append(make("p", "aside", "This conversation has ended."));
    }
  }

  /** @param {Message} message */
  #say(message) {
    const bubble = make("div", `message ${message.author}`, message.text);
    // The server renders Markdown, with no raw HTML, images or script links.
    if (message.html !== undefined) bubble.innerHTML = message.html;
    if (message.author === "staff") bubble.prepend(make("p", "author", message.name || "Support team"));
    bubble.append(...(message.sources ?? []).map(sourceNote));
    bubble.dir = "auto";
    log.append(bubble);
    writing.hidden = true;
    this.#offer(message.choices ?? []);
  }

  /** @param {Card} card */
  #show(card) {
    const element = actionCard(card, this.on.answer);
    const old = this.#cards.get(card.id);
    if (old && !card.front) old.replaceWith(element);
    else old?.remove(), log.append(element);
    this.#cards.set(card.id, element);
  }

  /** @param {string[]} labels */
  #offer(labels) {
    choices.replaceChildren(...labels.map((label) => button(label, "", () => this.on.send(label))));
  }
}
