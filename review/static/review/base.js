// What every page can ask for with an attribute.

import { toast, typing } from "./api.js";
import { clearErrors } from "./errors.js";
import "./forms.js";
import "./suggest.js";

const clicks = {
  "[data-open]": (button) => {
    const dialog = document.getElementById(button.dataset.open);
    // Nothing is kept of a form that was cancelled, except the ticks in the list that belong to it.
    const ticks = [...document.querySelectorAll(".tick :checked")];
    dialog.querySelector("form")?.reset();
    for (const tick of ticks) tick.checked = true;
    dialog.querySelectorAll("form").forEach(clearErrors);
    // data-fill='{"name": "value"}' lets one dialog serve every row of a list.
    for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill ?? "{}"))) {
      dialog.querySelector("form").elements[name].value = value ?? "";
    }
    dialog.showModal();
  },
  "[data-close]": (button) => button.closest("dialog").close(),
  "[data-copy]": async (button) => {
    const text = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: press Ctrl+C";
    }
  },
  "[data-tick-all]": (box) => {
    for (const other of box.closest("table").querySelectorAll(".tick input")) other.checked = box.checked;
  },
  "[data-switch-theme]": () => {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  },
};

// The second click of a double click, or a held Enter, would press whichever button the first had brought up.
function pressOnce(event) {
  const again = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (!again || !event.target.closest("main form button, dialog button, [data-open], [data-act]")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
for (const type of ["click", "keydown"]) addEventListener(type, pressOnce, true);

// A page that the browser kept for its Back button still shows the filter that led away from it.
addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("form[data-filter]")?.reset());

document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(clicks)) {
    const element = target.closest(selector);
    if (element) act(element);
  }
});

document.addEventListener("change", ({ target }) => {
  const ticked = document.querySelector("tbody .tick :checked");
  for (const button of document.querySelectorAll("[data-needs-ticks]")) button.disabled = !ticked;
  if (target.matches("select, [type=checkbox]")) target.closest("form[data-filter]")?.requestSubmit();
});

document.addEventListener("close", ({ target }) => "reload" in target.dataset && location.reload(), true);

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || typing(event)) return;
  event.preventDefault();
  document.querySelector("[type=search]")?.focus();
});

// An element with an id and data-live is fetched again until the server leaves the attribute off.
async function follow(element) {
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return follow(element);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(element.id);
  if (!fresh?.hasAttribute("data-live")) {
    // "in-place" spares what someone may be typing elsewhere on the page.
    return fresh && element.dataset.live === "in-place" ? element.replaceWith(fresh) : location.reload();
  }
  element.replaceWith(fresh);
  follow(fresh);
}
document.querySelectorAll("[data-live]").forEach(follow);

// The side bar is longer than a small laptop's window, and wider than a phone's.
const current = document.querySelector(".sidebar [aria-current]");
if (current) {
  const { bottom, left, right } = current.getBoundingClientRect();
  const bar = current.parentElement;
  bar.scrollTo(right > innerWidth ? (left + right - innerWidth) / 2 : 0, bottom > innerHeight ? bar.scrollHeight : 0);
}

const message = sessionStorage.getItem("toast");
sessionStorage.removeItem("toast");
if (message) toast(...JSON.parse(message));
