// The frame's session: who the page says this is, and which conversation is on screen.
/** @import { Earlier, Session } from "./types" */
import * as composer from "./composer.js";
import { button, byId, make, onSubmit, say, setup, when } from "./dom.js";
import { Refusal, ask, follow } from "./server.js";
import * as signIn from "./signin.js";
import { Thread, clear, scrollToEnd, scroller } from "./thread.js";

const account = byId("account");
const offline = byId("offline");
const earlier = byId("earlier");
const showEarlier = byId("show-earlier");
const back = byId("back");
const consent = byId("consent");
const RESUME_MS = 7 * 86400000;

/** What the shop's page last told us. */
let page = { jwt: "", email: "", token: "", isOpen: false, page: "" };
let pageOrigin = "*";
/** From a link in an email: "sign-in", or an invitation to one conversation. */
let wayIn = location.hash.slice(1);
/** @type {Promise<Session> | undefined} */
let starting;
/** @type {Session | undefined} */
let session;
/** @type {Thread | undefined} */
let thread;
let stopFollowing = () => {};

/** @param {object} message */
const tellPage = (message) => parent.postMessage(message, pageOrigin);

/** Wipe the screen, and disown any answer that is still on its way. */
function forget() {
  stopFollowing();
  starting = session = thread = undefined;
  account.hidden = back.hidden = true;
  tellPage({ unread: "" });
  toggleEarlier(false);
  clear();
  signIn.reset();
}

function start() {
  const { jwt, token } = page;
  const attempt = ask("session", token, { jwt, invitation: wayIn === "sign-in" ? "" : wayIn }).catch((refusal) => {
    if (refusal.status !== 401) throw refusal;
    console.error(`Makegood: ${refusal.message}`);
    // If the shop has named somebody, a session that was stored may be another person's.
    return ask("session", jwt ? (session?.token ?? "") : token, {});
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
  account.textContent = say(fresh.email ? "signOut" : "signIn");
  account.hidden = fresh.from_shop;
  consent.hidden = !fresh.needs_consent;
  if (fresh.email) signIn.reset();
  else if (wayIn === "sign-in") signIn.open();
  wayIn = "";
  if (moved) open(fresh.conversation_id);
}

/** @param {string} id */
function open(id) {
  if (!session) return;
  const isLatest = (back.hidden = id === session.conversation_id);
  stopFollowing();
  toggleEarlier(false);
  const shown = (thread = new Thread(id, isLatest ? session.seen : 0, {
    call,
    isSignedIn: () => !!session?.email,
    askSignIn: () => session?.email || signIn.open(),
    signedIn: () => session?.email || start(),
  }));
  stopFollowing = follow(session.token, id, {
    onFrame(frame) {
      shown.apply(frame);
      const last = frame.events?.at(-1);
      if (last && isLatest) tellPage({ until: last.type === "closed" ? 1 : Date.now() + RESUME_MS });
      if (last?.type === "closed" && isLatest) start();
      look();
    },
    onLink(up) {
      if (up && !offline.hidden) composer.flush();
      offline.hidden = up;
      if (!up) shown.fallSilent();
    },
    onRefused() {
      if (!page.jwt && session?.email) composer.reset();
      forget();
      start();
    },
  });
}

/** What is on the screen has been seen, and so needs no badge and no email. */
function look() {
  if (page.isOpen && !document.hidden && earlier.hidden) thread?.markSeen();
  tellPage({ unread: thread?.unread || "" });
}

/** @param {boolean} shown */
function toggleEarlier(shown) {
  earlier.hidden = !shown;
  showEarlier.ariaExpanded = `${shown}`;
  byId("conversations").replaceChildren();
}

/** @param {string} path @param {object} [body] */
async function call(path, body) {
  const { token } = session ?? (await (starting ?? start()));
  const answer = await ask(path, token, body);
  if (session?.token !== token) throw new Refusal("", 401);
  return answer;
}

composer.connect(async (path, body) => {
  const { conversation_id } = await call(path, body);
  if (session && conversation_id !== session.conversation_id) enter({ ...session, conversation_id, seen: 0 });
}, scrollToEnd);

signIn.connect({
  request: (email_or_order) => call("code", { email_or_order }),
  verify: async (code) => (enter(await call("verify", { code })), composer.focus()),
});

showEarlier.onclick = async () => {
  toggleEarlier(!!earlier.hidden);
  if (earlier.hidden) return look();
  byId("end").hidden = !back.hidden || !thread?.isUnderWay;
  const rows = await call("conversations").then(
    (/** @type {Earlier[]} */ found) =>
      found.map((one) => {
        const row = button(one.preview, "", () => (open(one.id), scroller.focus()));
        row.append(make("span", "muted small", when(one.at, { dateStyle: "medium", timeStyle: "short" })));
        return row;
      }),
    (refusal) => [refusal.message],
  );
  byId("conversations").replaceChildren(...(rows.length ? rows : [say("none")]));
};
onSubmit(byId("end"), async () => (await call(`conversations/${thread?.id}/end`, {}), toggleEarlier(false), scroller.focus()));
onSubmit(consent, async () => (enter(await call("consent", {})), composer.focus()));
back.onclick = () => session && (open(session.conversation_id), composer.focus());
account.onclick = () => (session?.email ? tellPage({ signOut: true }) : (toggleEarlier(false), signIn.open(), scrollToEnd()));
byId("close").onclick = () => tellPage({ close: true });
addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tellPage({ close: true }));
addEventListener("visibilitychange", look);

addEventListener("message", ({ source, origin, data }) => {
  // The page answers each of our messages, so one that changes nothing must cause none.
  if (source !== parent || JSON.stringify(data) === JSON.stringify(page)) return;
  const before = page;
  page = data;
  pageOrigin = origin === "null" ? "*" : origin;
  byId("close").hidden = !!page.page;
  if (page.email !== before.email || page.token !== before.token) {
    if (before.email || session?.email) composer.reset();
    // A strict page may have blocked its own beacon.
    if (session && !page.token) ask("sign-out", session.token, {}).catch(() => {});
    forget();
  } else if (page.jwt !== before.jwt) {
    starting = undefined;
  }
  if (!starting && (page.isOpen || page.jwt || page.token)) start();
  if (page.isOpen && !before.isOpen) composer.focus(), scrollToEnd(), look();
});
tellPage({ look: setup.look });
