// The form for a hint: shows the columns that were understood, and offers other jobs only to a hint on some jobs.

import { api } from "./api.js";
import { clearErrors } from "./errors.js";

const form = document.getElementById("hint");
let asked = 0;

async function preview(field) {
  const turn = ++asked;
  clearErrors(form);
  await new Promise((resolve) => setTimeout(resolve, 400));
  if (turn !== asked) return;
  let text = "";
  try {
    const { columns } = field.value.trim() ? await api("POST", field.dataset.preview, { text: field.value }) : {};
    const listed = columns?.map(({ name, type }) => (type ? `${name} ${type}` : name)).join(", ");
    if (columns) text = `${columns.length} column${columns.length === 1 ? "" : "s"}: ${listed}`;
  } catch (refusal) {
    text = refusal.answer?.errors?.text?.toString() ?? refusal.message;
  }
  if (turn === asked) document.getElementById("preview").textContent = text;
}

/** Turns lines of "name = other, another" into the JSON of a hidden field. */
function copyPairs(field) {
  const lines = field.value.split("\n").filter((line) => line.trim());
  const pairs = lines.map((line) => line.split("=").map((side) => side.trim()));
  field.setCustomValidity(pairs.every((pair) => pair.length === 2) ? "" : "Write each line with one equals sign.");
  const read = (right = "") => ("many" in field.dataset ? right.split(",").map((name) => name.trim()).filter(Boolean) : right);
  form.elements[field.dataset.pairs].value = JSON.stringify(Object.fromEntries(pairs.map(([left, right]) => [left, read(right)])));
}

function offerJobs() {
  const others = document.getElementById("other-jobs");
  if (!others) return;
  others.hidden = form.elements.scope.value !== "jobs";
  for (const box of others.elements) box.disabled = others.hidden;
}

function follow(field) {
  if (field.dataset.preview) preview(field);
  if (field.dataset.pairs) copyPairs(field);
  if (field.name === "scope") offerJobs();
}

form.addEventListener("input", ({ target }) => follow(target));
// Text may have been entered, or restored by the browser, before this script ran.
for (const field of form.elements) if (field.value) follow(field);
offerJobs();
