// A form with data-api="METHOD URL" is sent to the REST API as JSON. A submit button may carry its own.
// Give it method="dialog" too: the browser then sends nothing by itself, should this script not have loaded.
//
// On the form or button: data-confirm asks first; data-done is said afterwards; data-then is a URL to go to,
// or "#id" of an element or dialog to show, whose [data-answer="key"] parts are filled in. Both take {key}
// from the answer. Without data-then the page loads again. data-save-first is "#id" of another form, whose edits
// are saved before this one is sent.
// On a field: data-list splits it at commas, or a textarea by line; data-places reads a dataset or column a line;
// data-json parses it; data-empty is "null" or "omit". A button's data-with is JSON to add to the body.
// Checkboxes with a value make a list. A name such as "source.column" nests. A checkbox with data-section makes an
// object of the fields that nest under its name, or leaves them all out.

import { Refusal, api, leave } from "./api.js";
import { clearErrors, itemsOf, showErrors } from "./errors.js";

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.value.trim() === "" && (field.dataset.empty || field.type === "number")) {
    return field.dataset.empty === "omit" ? undefined : null;
  }
  const items = itemsOf(field);
  if ("list" in field.dataset) return items;
  if ("places" in field.dataset) return items.map((dataset) => ({ dataset }));
  if ("json" in field.dataset) return jsonOf(field);
  return field.type === "number" ? Number(field.value) : field.value;
}

function jsonOf(field) {
  try {
    return JSON.parse(field.value);
  } catch {
    throw new Refusal(400, { errors: { [field.name]: ["This is not valid JSON."] } });
  }
}

function bodyOf(form, button) {
  const body = {};
  const off = [...form.querySelectorAll("[data-section]:not(:checked)")].map((box) => `${box.name}.`);
  for (const field of form.elements) {
    const unused = field.tagName === "BUTTON" ? field !== button : field.type === "radio" && !field.checked;
    if (!field.name || field.disabled || unused || off.some((name) => field.name.startsWith(name))) continue;
    const path = field.name.split(".");
    const key = path.pop();
    const holder = path.reduce((outer, name) => (outer[name] ??= {}), body);
    if ("section" in field.dataset) {
      if (field.checked) holder[key] = {};
    } else if (field.type === "checkbox" && field.hasAttribute("value")) {
      holder[key] ??= [];
      if (field.checked) holder[key].push(field.value);
    } else {
      holder[key] = valueOf(field);
    }
  }
  return { ...body, ...JSON.parse(button?.dataset.with ?? "{}") };
}

const edited = new WeakSet();
document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));

async function saveIfEdited(form) {
  if (!edited.has(form)) return;
  clearErrors(form);
  await api(...form.getAttribute("data-api").split(" "), bodyOf(form)).catch((refusal) => {
    throw Object.assign(refusal, { form });
  });
  edited.delete(form);
}

function reveal(target, answer) {
  for (const part of target.querySelectorAll("[data-answer]")) part.textContent = answer[part.dataset.answer];
  if (target.showModal) {
    document.querySelector("dialog[open]")?.close();
    target.showModal();
  }
  target.hidden = false;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  // A field named "dataset" would hide the form's own.
  const options = { ...Reflect.get(HTMLElement.prototype, "dataset", form), ...button?.dataset };
  if (!options.api) return;
  event.preventDefault();
  if (form.ariaBusy || (options.confirm && !confirm(options.confirm))) return;
  clearErrors(form);
  form.ariaBusy = "true";
  try {
    if (options.saveFirst) await saveIfEdited(document.querySelector(options.saveFirst));
    const answer = await api(...options.api.split(" "), bodyOf(form, button));
    const fill = (text) => text?.replace(/\{(\w+)\}/g, (_, key) => answer[key]);
    if (options.then?.startsWith("#")) {
      reveal(document.querySelector(options.then), answer);
      form.dispatchEvent(new CustomEvent("answered", { detail: answer, bubbles: true }));
    } else {
      // It stays busy, so that it cannot be sent again while the next page loads.
      addEventListener("pagehide", () => (form.ariaBusy = null), { once: true });
      return leave([fill(options.done), answer?.warning].filter(Boolean).join(" "), fill(options.then), Boolean(answer?.warning));
    }
  } catch (refusal) {
    showErrors(refusal.form ?? form, refusal);
  }
  form.ariaBusy = null;
});
