// The script that shops embed. It draws the launcher, and loads the chat's frame when it is opened.
(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const { origin } = new URL(script.src);
  const { key, agent = "" } = script.dataset;
  const slot = `makegood:${key}`;
  const tabs = new BroadcastChannel(slot);
  const narrow = matchMedia("(max-width:480px)");
  const launcher = document.createElement("button");
  const frame = document.createElement("iframe");
  const fixed = "all:initial;position:fixed;z-index:2147483647;";
  let jwt = "";
  let token = "";
  let isOpen = false;

  /** A signed-in shopper's session is never stored: the shop vouches for them on each page. */
  const stored = (/** @type {string | undefined} */ value = undefined) => {
    try {
      if (value !== undefined) localStorage.setItem(slot, value);
      return localStorage.getItem(slot) ?? "";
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
    const place = narrow.matches
      ? "inset:0;width:100%;height:100%"
      : "right:20px;bottom:88px;width:390px;height:min(660px,100vh - 108px);border-radius:16px;" +
        "box-shadow:0 0 0 1px #8883,0 12px 40px #0003";
    frame.style.cssText = `${fixed}${place};display:${isOpen ? "block" : "none"}`;
    launcher.ariaExpanded = `${isOpen}`;
    if (frame.dataset.ready) frame.contentWindow?.postMessage({ jwt, email: emailIn(jwt), token, isOpen }, origin);
  };

  const show = (/** @type {boolean} */ open) => {
    isOpen = open;
    if (open && !frame.isConnected) document.body.append(frame);
    sync();
    (open ? frame : launcher).focus();
  };

  const forget = () => {
    const headers = { Authorization: `Bearer ${token}` };
    if (token) fetch(`${origin}/widget/api/${key}/sign-out`, { method: "POST", headers, keepalive: true }).catch(() => {});
    jwt = token = "";
    sync();
  };

  const api = {
    open: () => show(true),
    close: () => show(false),
    identify(/** @type {string} */ signed) {
      jwt = signed;
      stored("");
      tabs.postMessage(emailIn(jwt));
      sync();
    },
    signOut() {
      stored("");
      tabs.postMessage("");
      forget();
    },
  };

  token = stored();
  tabs.onmessage = ({ data }) => {
    if (!data || data !== emailIn(jwt)) jwt ? forget() : ((token = ""), sync());
  };
  addEventListener("storage", (event) => {
    if (event.key === slot && event.newValue && !jwt) (token = event.newValue), sync();
  });
  addEventListener("message", ({ source, origin: from, data }) => {
    if (source !== frame.contentWindow || from !== origin) return;
    if (data.ready) (frame.dataset.ready = "yes"), sync();
    if (data.close) show(false);
    if (data.signOut) api.signOut();
    if (data.token && data.jwt === jwt) {
      token = data.token;
      if (!data.fromShop) stored(token);
    }
  });
  narrow.onchange = sync;

  frame.src = `${origin}/widget/${key}/?agent=${encodeURIComponent(agent)}`;
  frame.title = launcher.ariaLabel = "Support chat";
  launcher.style.cssText = `${fixed}right:20px;bottom:20px;width:56px;height:56px;border-radius:50%;background:#0b6e5a;box-shadow:0 4px 16px #0004;cursor:pointer;display:grid;place-items:center;outline:revert`;
  const bubble = launcher.appendChild(document.createElement("span"));
  bubble.style.cssText = "all:initial;cursor:inherit;width:20px;height:15px;border:2px solid #fff;border-radius:9px 9px 9px 1px";
  launcher.onclick = () => show(!isOpen);
  sync();

  const mount = () => document.body.append(launcher);
  document.body ? mount() : addEventListener("DOMContentLoaded", mount);
  Object.assign(window, { Makegood: api });
  dispatchEvent(new Event("makegood:ready"));
})();
