// A field with data-suggest offers names as they are typed. A textarea does so for the line that the caret is in.
//
// data-suggest is "dataset", "place" (a dataset, or a column after its dataset), "asset", "job" or "column". A column is
// one of the dataset in the form's field "dataset", or in "source.dataset" for "source.column", or in the field that
// data-of names. data-resets names a field of the same form that no longer applies once this one is edited.

import { api } from "./api.js";

const list = Object.assign(document.createElement("div"), { id: "suggestions", role: "listbox", popover: "manual", ariaLabel: "Suggestions", tabIndex: -1 });
let field, timer;
let asked = 0;

const suggests = (element) => element.matches?.("[data-suggest]");
const isOpen = () => list.matches(":popover-open");
const selected = () => list.querySelector("[aria-selected=true]");

function prepare(input) {
  input.autocomplete = "off";
  input.spellcheck = false;
  input.ariaAutoComplete = "list";
  input.setAttribute("aria-controls", list.id);
  if (input.tagName === "INPUT") Object.assign(input, { role: "combobox", ariaExpanded: "false" });
}

/** The start and end of the text that a suggestion replaces. */
function typedRange() {
  const { value, selectionStart: caret } = field;
  return [value.slice(0, caret).lastIndexOf("\n") + 1, `${value}\n`.indexOf("\n", caret)];
}

function close() {
  asked++;
  clearTimeout(timer);
  if (isOpen()) list.hidePopover();
  if (field?.role) field.ariaExpanded = "false";
  field?.removeAttribute("aria-activedescendant");
}

function place() {
  const box = field.getBoundingClientRect();
  const below = innerHeight - box.bottom;
  const up = below < 160 && box.top > below;
  Object.assign(list.style, {
    minWidth: `${box.width}px`,
    maxHeight: `${(up ? box.top : below) - 10}px`,
    top: up ? "" : `${box.bottom + 2}px`,
    bottom: up ? `${innerHeight - box.top + 2}px` : "",
    left: "0",
  });
  list.style.left = `${Math.max(8, Math.min(box.left, innerWidth - list.offsetWidth - 8))}px`;
}

function option({ name, value, detail }, index) {
  const row = Object.assign(document.createElement("div"), { id: `suggestion-${index}`, role: "option" });
  row.dataset.value = value;
  row.append(name, " ", Object.assign(document.createElement("small"), { textContent: detail }));
  return row;
}

async function suggest() {
  const turn = ++asked;
  const { suggest: type, of = field.name.replace(/column$/, "dataset") } = field.dataset;
  const dataset = type === "column" ? field.form.elements[of].value : "";
  const typed = field.value.slice(...typedRange());
  const query = new URLSearchParams({ q: typed.slice(0, 1000), type, dataset });
  // Suggestions are a convenience: the form says what is wrong when it is sent.
  const found = await api("GET", `/api/v1/names/?${query}`).catch(() => null);
  if (turn !== asked) return;
  close();
  if (!found?.results.some(({ value }) => value !== typed.trim())) return; // it would only cover the next field
  list.replaceChildren(...found.results.map(option));
  (field.closest("dialog") ?? document.body).append(list); // all that is outside an open dialog is inert
  list.showPopover();
  if (field.role) field.ariaExpanded = "true";
  place();
}

function move(step) {
  const rows = [...list.children];
  const from = selected() ? rows.indexOf(selected()) : Math.min(-step, 0);
  const next = rows.at((from + step) % rows.length);
  for (const row of rows) row.ariaSelected = String(row === next);
  field.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
}

function take(row) {
  field.setRangeText(row.dataset.value, ...typedRange(), "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

document.querySelectorAll("[data-suggest]").forEach(prepare);
document.addEventListener("focusin", ({ target }) => suggests(target) && prepare(target));
for (const type of ["focusout", "submit"]) document.addEventListener(type, close);
for (const type of ["scroll", "resize"]) addEventListener(type, ({ target }) => target !== list && isOpen() && place(), true);

document.addEventListener("input", ({ target }) => {
  if (!suggests(target)) return;
  close();
  field = target;
  const dependent = field.form.elements[field.dataset.resets];
  if (dependent) dependent.value = "";
  timer = setTimeout(suggest, 150);
});

document.addEventListener("keydown", (event) => {
  if (!suggests(event.target) || event.isComposing) return;
  field = event.target;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!isOpen()) {
    if (step === 1 && field.role) suggest();
  } else if (step) {
    event.preventDefault();
    move(step);
  } else if (event.key === "Escape") {
    event.preventDefault(); // the dialog stays open
    close();
  } else if (selected() && ["Enter", "Tab"].includes(event.key)) {
    if (event.key === "Enter") event.preventDefault();
    take(selected());
  }
});

list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
list.addEventListener("click", ({ target }) => target !== list && take(target.closest("[role=option]")));
