// A field with data-suggest="dataset", "column" or "job" offers names as they are typed.
// data-resets names a field of the same form that no longer applies once this one is edited.

import { api } from "./api.js";

for (const [index, field] of document.querySelectorAll("[data-suggest]").entries()) {
  const list = Object.assign(document.createElement("datalist"), { id: `suggestions-${index}` });
  const type = field.dataset.suggest;
  let timer;
  field.after(list);
  field.setAttribute("list", list.id);
  field.autocomplete = "off";

  async function suggest() {
    const typed = field.value;
    const within = type === "column" ? field.form.elements.dataset.value : "";
    const query = new URLSearchParams({ q: `${within} ${typed}`, type, limit: 20 });
    // Suggestions are a convenience: the form says what is wrong when it is sent.
    const found = await api("GET", `/api/v1/search/?${query}`).catch(() => null);
    if (!found || field.value !== typed) return;
    const names = new Set(found.results.map((match) => match.column ?? match.name));
    list.replaceChildren(...[...names].map((name) => new Option("", name)));
  }

  field.addEventListener("input", () => {
    const dependent = field.form.elements[field.dataset.resets];
    if (dependent) dependent.value = "";
    clearTimeout(timer);
    if (field.value.trim()) timer = setTimeout(suggest, 200);
  });
}
