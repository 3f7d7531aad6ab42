// Shows why the API refused a form: each error beside its field, and the others above the buttons.

import { toast } from "./api.js";

/** Yields each message with the path of its field, such as ["accounts", 0]. */
function* messages(errors, path = []) {
  if (typeof errors === "string") return yield [path, errors];
  for (const [key, inner] of Object.entries(errors ?? {})) {
    const unnamed = key === "non_field_errors" || (Array.isArray(errors) && typeof inner === "string");
    yield* messages(inner, unnamed ? path : [...path, /^\d+$/.test(key) ? Number(key) : key]);
  }
}

/** The visible field with the longest part of this path for its name, or else the first one that nests under it. */
function fieldAt(form, path) {
  const fields = [...form.elements].filter((field) => field.name && field.tagName !== "BUTTON" && field.checkVisibility());
  for (let length = path.length; length > 0; length--) {
    const name = path.slice(0, length).join(".");
    const found = fields.find((field) => field.name === name) ?? fields.find((field) => field.name.startsWith(`${name}.`));
    if (found) return found;
  }
}

export function itemsOf(field) {
  return field.value.split(field.tagName === "TEXTAREA" ? "\n" : /[,;\s]/).map((item) => item.trim()).filter(Boolean);
}

function alertOf(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, role: "alert", textContent });
}

let shown = 0;

function showBeside(field, path, message) {
  const item = field.type === "checkbox" ? undefined : itemsOf(field)[path.find(Number.isInteger)];
  const note = alertOf("small", "error", item && !message.includes(item) ? `${item}: ${message}` : message);
  note.id = `error-${++shown}`;
  field.ariaInvalid = "true";
  field.setAttribute("aria-errormessage", note.id);
  const group = field.closest("label.check") && field.closest("fieldset, table");
  (group ?? field.closest("label.check") ?? field).after(note);
}

export function clearErrors(form) {
  for (const note of form.querySelectorAll("[role=alert]")) note.remove();
  for (const field of form.elements) field.ariaInvalid = null;
}

export function showErrors(form, refusal) {
  const errors = [...messages(refusal.answer?.errors)].map(([path, message]) => ({ path, message, field: fieldAt(form, path) }));
  if (!form.matches(".fields")) { // a toolbar or a row has no room
    for (const { field } of errors) if (field) field.ariaInvalid = "true";
    return toast(errors.length === 1 && errors[0].field ? errors[0].message : refusal.message, { bad: true });
  }
  const placed = errors.filter(({ field }) => field);
  for (const { field, path, message } of placed) showBeside(field, path, message);
  if (!errors.length || placed.length < errors.length) {
    const others = errors.filter(({ field }) => !field).map(({ message }) => message);
    const text = placed.length ? others.join(" ") : refusal.message;
    form.insertBefore(alertOf("p", "notice bad", text), form.querySelector(":scope > footer"));
  }
  form.querySelector("[aria-invalid]")?.focus();
  form.querySelector("[role=alert]").scrollIntoView({ block: "nearest" });
}
