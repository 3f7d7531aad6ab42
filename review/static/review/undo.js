// The decisions that this user has made in this tab, so that undo outlasts moving on to another page.
// A button with data-undo and no data-act, on a page that lists no edges, is served here.

import { api, leave, toast, typing } from "./api.js";

const MOST_EDGES = 50000; // the browser's storage is small
const button = document.querySelector("[data-undo]");
const key = `decisions of ${button?.dataset.undo}`;

const load = () => JSON.parse(sessionStorage.getItem(key) ?? "[]");

function store(made) {
  let edges = made.reduce((sum, one) => sum + one.edges.length, 0);
  while (edges > MOST_EDGES) edges -= made.shift().edges.length;
  sessionStorage.setItem(key, JSON.stringify(made));
  showButton();
}

function showButton() {
  const last = load().at(-1);
  button.disabled = !last;
  button.hidden = !last && !button.dataset.act;
  button.title = last ? `Your last decision, on ${count(last.edges.length)} of ${last.job}` : "";
}

export const count = (edges) => `${edges.toLocaleString("en")} ${edges === 1 ? "edge" : "edges"}`;

/** `edges` are [id, status, left pending], as they were before. `url` is the page that lists them. */
export function recordDecision({ id, job, url, edges }) {
  store([...load(), { id, job, url, edges }]);
}

/** Resolves to the last decision with the number of its edges that were `skipped`, or to nothing if there is none. */
export async function undoLast() {
  const last = load().at(-1);
  if (!last) return toast("There is nothing to undo.");
  const { skipped } = await api("POST", `/api/v1/decisions/${last.id}/undo/`, {}).catch((refusal) => {
    if ([404, 409].includes(refusal.status)) return { skipped: last.edges.length };
    throw refusal;
  });
  store(load().filter(({ id }) => id !== last.id));
  return { ...last, skipped };
}

export function outcomeOf({ edges, skipped }, where = "") {
  const rest = skipped ? ` ${count(skipped)} had changed or been decided again, so not undone.` : "";
  return `Undone: ${count(edges.length - skipped)}${where}.${rest}`;
}

/** Goes back to the edges that were undone, so that nothing changes out of sight. It never resolves. */
export function goBackTo(undone) {
  const url = new URL(undone.url, location);
  url.searchParams.delete("gap");
  url.searchParams.set("edge", undone.edges[0][0]);
  leave(outcomeOf(undone, ` of ${undone.job}`), url);
  addEventListener("pageshow", () => location.reload()); // Back must not show what was true before the undo
  return new Promise(() => {});
}

if (button) {
  showButton();
  addEventListener("pageshow", showButton);
}

if (button && !button.dataset.act) {
  let busy = false;
  button.addEventListener("click", async () => {
    if (busy) return;
    busy = true;
    const undone = await undoLast().catch((refusal) => toast(refusal.message, { bad: true }));
    if (undone) await goBackTo(undone);
    busy = false;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "u" && !event.shiftKey && !event.repeat && !typing(event)) button.click();
  });
}
