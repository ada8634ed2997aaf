// The script that shops embed. It draws the launcher, and loads the chat's frame only when the chat
// is opened or has a conversation to resume. The server fills in the look, and drops comments.
(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const { origin } = new URL(script.src);
  const { key, agent = "", locale = "", page } = script.dataset;
  const slot = `makegood:${key}`;
  const tabs = new BroadcastChannel(slot);
  const sheet = new CSSStyleSheet();
  const host = document.createElement("makegood-chat");
  const root = host.attachShadow({ mode: "open" });
  const layer = root.appendChild(document.createElement("div"));
  const launcher = layer.appendChild(document.createElement("button"));
  const badge = launcher.appendChild(document.createElement("b"));
  const frame = document.createElement("iframe");
  let [colour, ink, side, label] = LOOK;
  let jwt = "";
  let token = "";
  let isOpen = !!page;
  let isReady = false;

  /** A signed-in shopper's session is never stored: the shop vouches for them on each page. */
  const stored = (/** @type {string} */ name, /** @type {string[]} */ ...value) => {
    try {
      if (value.length) localStorage[name] = value[0];
      return localStorage[name] ?? "";
    } catch {
      return "";
    }
  };

  const emailIn = (/** @type {string} */ signed) => {
    try {
      return JSON.parse(atob(signed.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).email;
    } catch {
      return signed;
    }
  };

  const sync = () => {
    // A shadow root keeps the shop's rules out, and the top layer escapes its transforms.
    sheet.replaceSync(
      `:host,div{all:initial!important}:host:before,:host:after{display:none!important}div{position:fixed!important}` +
        `button,iframe{all:unset;position:fixed;${side}:20px;bottom:20px;box-shadow:0 0 0 1px #8885,0 8px 28px #0004}` +
        `button{display:${page ? "none" : "grid"};place-items:center;width:56px;height:56px;border-radius:50%;background:${colour};cursor:pointer;outline:revert}` +
        `button:before{content:"";width:20px;height:15px;border:2px solid ${ink};border-radius:9px 9px 9px 1px}` +
        `b{position:fixed;${side}:16px;bottom:60px;padding:0 6px;border-radius:9px;background:#b3261e;color:#fff;font:600 12px/19px system-ui}` +
        `b:empty{display:none}iframe{display:${isOpen ? "block" : "none"};` +
        (page ? "inset:0;margin:auto;width:min(720px,100%);height:100%}" : "bottom:88px;width:390px;height:min(660px,100% - 108px);border-radius:16px}") +
        "@media(width<481px)or (height<481px){iframe{inset:0;width:100%;height:100%;border-radius:0}}",
    );
    frame.title = label;
    launcher.ariaLabel = label + (badge.textContent && ` (${badge.textContent})`);
    launcher.ariaExpanded = `${isOpen}`;
    if (!frame.parentNode && (isOpen || ((jwt || token) && stored(slot + agent + 1) > Date.now()))) layer.append(frame);
    if (isReady) frame.contentWindow?.postMessage({ jwt, email: emailIn(jwt), token, isOpen, page }, origin);
  };

  const show = (/** @type {boolean} */ open) => {
    isOpen = open || !!page;
    sync();
    (open ? frame : launcher).focus();
  };

  const forget = () => {
    if (token) navigator.sendBeacon(`${origin}/widget/api/${key}/sign-out`, token);
    jwt = token = badge.textContent = "";
    sync();
  };

  const api = {
    open: () => show(true),
    close: () => show(false),
    identify(/** @type {string} */ signed) {
      jwt = signed;
      stored(slot, "");
      tabs.postMessage(emailIn(jwt));
      sync();
    },
    signOut() {
      stored(slot, "");
      stored(slot + agent + 1, "");
      tabs.postMessage("");
      forget();
    },
  };

  token = stored(slot);
  tabs.onmessage = ({ data }) => {
    if (!data || data !== emailIn(jwt)) jwt ? forget() : ((token = ""), sync());
  };
  addEventListener("storage", (event) => {
    if (event.key === slot && event.newValue && !jwt) token = event.newValue;
    if (event.key?.startsWith(slot)) sync();
  });
  addEventListener("message", ({ source, origin: from, data }) => {
    if (source !== frame.contentWindow || from !== origin) return;
    if (data.look) ([colour, ink, side, label] = data.look), (isReady = true);
    if (data.close) show(false);
    if (data.signOut) api.signOut();
    if (data.until) stored(slot + agent + 1, data.until);
    badge.textContent = data.unread ?? badge.textContent;
    if (data.token && data.jwt === jwt) {
      token = data.token;
      if (!data.fromShop) stored(slot, token);
    }
    sync();
  });

  frame.src = `${origin}/widget/${key}/?${new URLSearchParams({ agent, locale })}${page ? location.hash : ""}`;
  if (page) history.replaceState(null, "", location.search); // An email's way in is for one use here.
  launcher.onclick = () => show(!isOpen);
  root.adoptedStyleSheets = [sheet];
  layer.popover = "manual";
  sync();

  const mount = () => (document.body.append(host), layer.showPopover());
  document.body ? mount() : addEventListener("DOMContentLoaded", mount);
  Object.assign(window, { Makegood: api });
  dispatchEvent(new Event("makegood:ready"));
})();
