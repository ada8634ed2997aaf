// Shows the widget as the form would make it.

const form = /** @type {HTMLFormElement} */ (document.getElementById("branding"));
const frame = /** @type {HTMLIFrameElement} */ (document.getElementById("preview"));
const language = /** @type {HTMLSelectElement} */ (document.getElementById("language"));
const launcher = /** @type {Element} */ (document.getElementById("launcher"));
let timer = 0;

function draw() {
  const query = new URLSearchParams({ locale: language.value });
  for (const name of ["title", "colour", "side", "consent", "privacy_url"]) query.set(name, form[name].value);
  frame.contentWindow?.location.replace(`${frame.src.split("?")[0]}?${query}`);
}

form.oninput = language.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(draw, 150);
};
frame.onload = () => {
  const [colour, ink, side] = JSON.parse(frame.contentDocument?.getElementById("setup")?.textContent ?? "").look;
  for (const [name, value] of Object.entries({ fill: colour, stroke: ink, class: side })) launcher.setAttribute(name, value);
};
