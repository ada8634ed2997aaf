// The frame's session: who the page says this is, and which conversation is on screen.
/** @import { Session } from "./types" */
import * as composer from "./composer.js";
import { byId } from "./dom.js";
import { Refusal, follow, post } from "./server.js";
import * as signIn from "./signin.js";
import { Thread, clear, scrollToEnd } from "./thread.js";

const account = byId("account", HTMLButtonElement);
const offline = byId("offline", HTMLElement);

/** What the shop's page last told us. */
let page = { jwt: "", email: "", token: "", isOpen: false };
let pageOrigin = "*";
/** @type {Promise<Session> | undefined} */
let starting;
/** @type {Session | undefined} */
let session;
let stopFollowing = () => {};

/** @param {object} message */
const tellPage = (message) => parent.postMessage(message, pageOrigin);

/** Wipe the screen, and disown any answer that is still on its way. */
function forget() {
  stopFollowing();
  starting = session = undefined;
  account.hidden = true;
  clear();
  signIn.reset();
}

function start() {
  const { jwt, token } = page;
  const attempt = post("session", token, { jwt }).catch((refusal) => {
    if (refusal.status !== 401) throw refusal;
    console.error(`Makegood: ${refusal.message}`);
    // The shop has named somebody, so a session that was stored may be another person's.
    return post("session", session?.token ?? "", {});
  });
  starting = attempt;
  attempt.then(
    (fresh) => starting === attempt && enter(fresh),
    () => {
      if (starting !== attempt) return;
      starting = undefined;
      offline.hidden = false;
      setTimeout(() => starting ?? start(), 3000);
    },
  );
  return attempt;
}

/** @param {Session} fresh */
function enter(fresh) {
  const moved = fresh.token !== session?.token || fresh.conversation_id !== session.conversation_id;
  session = fresh;
  page.token = fresh.token;
  tellPage({ token: fresh.token, jwt: page.jwt, fromShop: fresh.from_shop });
  account.textContent = fresh.email ? "Sign out" : "Sign in";
  account.hidden = fresh.from_shop;
  if (fresh.email) signIn.reset();
  if (!moved) return;

  stopFollowing();
  const thread = new Thread({
    send: composer.send,
    answer: (card, answer) => call(`actions/${card.id}`, { digest: card.digest, answer }),
    askSignIn: () => session?.email || signIn.open(),
    signedIn: () => session?.email || start(),
  });
  stopFollowing = follow(fresh.token, fresh.conversation_id, {
    onFrame(frame) {
      thread.apply(frame);
      if (frame.events?.at(-1)?.type === "closed") start();
    },
    onLink: (up) => (offline.hidden = up),
    onRefused() {
      if (!page.jwt && session?.email) composer.reset();
      forget();
      start();
    },
  });
}

/** @param {string} path @param {object} body */
async function call(path, body) {
  const { token } = session ?? (await (starting ?? start()));
  const answer = await post(path, token, body);
  if (session?.token !== token) throw new Refusal("", 401);
  return answer;
}

composer.connect(async (text, id) => {
  const { conversation_id } = await call("messages", { text, id });
  if (session) enter({ ...session, conversation_id });
  scrollToEnd();
});

signIn.connect({
  request: (email_or_order) => call("code", { email_or_order }),
  verify: async (code) => (enter(await call("verify", { code })), composer.focus()),
});

account.onclick = () => (session?.email ? tellPage({ signOut: true }) : (signIn.open(), scrollToEnd()));
byId("close", HTMLButtonElement).onclick = () => tellPage({ close: true });
addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tellPage({ close: true }));

addEventListener("message", ({ source, origin, data }) => {
  if (source !== parent) return;
  const before = page;
  page = data;
  pageOrigin = origin === "null" ? "*" : origin;
  if (page.email !== before.email || page.token !== before.token) {
    if (before.email || session?.email) composer.reset();
    forget();
  } else if (page.jwt !== before.jwt) {
    starting = undefined;
  }
  if (page.isOpen && !starting) start();
  if (page.isOpen && !before.isOpen) composer.focus(), scrollToEnd();
});
tellPage({ ready: true });
