// What a shop's own page does: it tells the widget who is signed in, and when they sign out.

function connect() {
  const widget = Reflect.get(window, "Makegood");
  const { jwt } = document.body.dataset;
  if (jwt) widget.identify(jwt);
  document.getElementById("sign-out")?.addEventListener("click", () => widget.signOut());
}

if ("Makegood" in window) connect();
else addEventListener("makegood:ready", connect);
