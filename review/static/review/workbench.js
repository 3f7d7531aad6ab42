// The review page: moving through the edges, and deciding them by key.

import { api, toast, typing } from "./api.js";
import { count, goBackTo, outcomeOf, recordDecision, undoLast } from "./undo.js";
import { fragment, showFile } from "./workbench-code.js";

const { decisions, job, seenAt } = document.querySelector(".workbench").dataset;
const detail = document.getElementById("detail");
const rows = [...document.querySelectorAll(".edge")];
const mayDecide = Boolean(document.querySelector('[data-act="undo"]'));
const unsaved = new Set(); // rows whose last decision failed
let current;
let lastVerdict; // of the decision that moved on to the current row, if one did
let retry; // the verdict that failed, if that brought the current row back

// Choosing

// The pane never shows another edge than the chosen one, so keys and buttons act on what it shows.
let shown; // resolves to whether the chosen row's pane could be fetched

function choose(row) {
  if (!row) return;
  lastVerdict = retry = null;
  if (row !== current) detail.replaceChildren(note("p", "loading muted", `Loading ${nameOf(row)}…`));
  current?.removeAttribute("aria-current");
  if (current) current.tabIndex = -1;
  Object.assign((current = row), { ariaCurrent: "true", tabIndex: 0 });
  if (!inDialog()) row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  remember(row);
  shown = describe(row);
}

const note = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
const inDialog = () => Boolean(document.querySelector("dialog[open]"));
const loading = () => detail.querySelector(".loading");
const nameOf = (row) => `${row.querySelector(".source").textContent} → ${row.parentElement.querySelector(".column").textContent}`;

let remembering;

// Browsers ration changes to the address, and a held key would use the ration up.
function remember({ dataset }) {
  clearTimeout(remembering);
  remembering = setTimeout(() => {
    const url = new URL(location);
    for (const name of ["edge", "gap"]) dataset[name] ? url.searchParams.set(name, dataset[name]) : url.searchParams.delete(name);
    history.replaceState(null, "", url);
  }, 150);
}

let describing = 0;

async function describe(row) {
  const mine = ++describing;
  const pane = await fragment(row.dataset.pane).catch((error) => {
    if (mine === describing) loading()?.replaceChildren(`${nameOf(row)}: ${error.message}`);
    complain(error);
  });
  if (!pane || mine !== describing || detail.querySelector("dialog[open]")) return Boolean(pane);
  const tabs = pane.querySelector(".tabs");
  tabs.remove();
  tabs.hidden = false;
  document.querySelector("#code .tabs")?.replaceWith(tabs);
  detail.replaceChildren(pane);
  if (performance.now() < restUntil) restButtons();
  showQuote(quotes()[0]).catch(complain);
  return true;
}

// The next edge's buttons appear under the pointer. They wait a moment, since not every second tap counts as a double click.
const DOUBLE_CLICK_MS = 500;
let restUntil = 0;

function restButtons() {
  for (const button of detail.querySelectorAll("[data-act]")) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), restUntil - performance.now());
  }
}

const quotes = () => [...detail.querySelectorAll("a.quote")];

function showQuote(quote) {
  for (const other of quotes()) other.ariaCurrent = other === quote ? "true" : null;
  return showFile((quote ?? document.querySelector("#code .tabs a"))?.getAttribute("href"), quotes(), quote);
}

const columnOf = (row) => [...row.parentElement.querySelectorAll(".edge")];
const after = (row, step = 1) => rows[rows.indexOf(row) + step];
const isPending = (row) => row.dataset.status === "pending";
const isLeft = (row) => "left" in row.dataset;
const isUndecided = (row) => isPending(row) && !isLeft(row);
// These are confirmed only one by one: someone doubted them, or the model proposed them.
const needsReading = (row) =>
  isLeft(row) || unsaved.has(row) || row.dataset.status === "rejected" || Boolean(row.querySelector('[data-is="model"]'));
const rest = () => rows.filter((row) => isPending(row) && !needsReading(row));
const confidence = (row) => parseInt(row.querySelector(".sure").textContent);

const doubted = new Set();

function leastCertain() {
  const pending = rows.filter(isPending).sort((one, other) => confidence(one) - confidence(other));
  if (pending.every((row) => doubted.has(row))) doubted.clear();
  const least = pending.find((row) => !doubted.has(row));
  doubted.add(least);
  return least;
}

// Deciding

// Keys come faster than answers. Decisions wait their turn, so that each one sees the outcome of the last.
const waiting = new Set();
let turn = Promise.resolve();

/** Resolves to the error if `work` fails, or is dropped because earlier work failed. */
function inTurn(work) {
  const ticket = {};
  waiting.add(ticket);
  return (turn = turn.then(async () => {
    try {
      if (!waiting.has(ticket)) return new Error("This was not sent, because the decision before it failed.");
      await work();
    } catch (refusal) {
      halt(refusal);
      return refusal;
    } finally {
      waiting.delete(ticket);
    }
  }));
}

const holdPage = (event) => waiting.size && event.preventDefault();
addEventListener("beforeunload", holdPage);

const complain = (error) => toast(error.message, { bad: true });
const conflict = document.getElementById("conflict");

function warn(notice, message) {
  notice.firstElementChild.textContent = message;
  notice.hidden = false;
}

// What was typed after a decision that failed relied on it: "confirm the rest" would take in an edge just rejected.
function halt(refusal) {
  warn(conflict, refusal.message + (waiting.size > 1 ? " What you pressed after it was not sent." : ""));
  waiting.clear();
}

function mark(row, status, left) {
  for (const [which, by] of [[row.dataset.status, -1], [status, 1]]) {
    const tally = document.querySelector(`[data-count="${which}"]`);
    tally.textContent = Number(tally.textContent) + by;
  }
  row.dataset.status = status;
  row.toggleAttribute("data-left", left);
  row.querySelector(".left")?.remove();
  if (left) row.querySelector(".source").after(note("span", "badge warn left", "left pending"));
}

function settle() {
  document.querySelector('[data-act="confirmAll"]').disabled = !rest().length;
  document.getElementById("next").classList.toggle("primary", !rows.some(isUndecided));
}

async function save(chosen, verdict, comment = "") {
  const edges = chosen.filter(({ dataset }) => dataset.edge && dataset.status !== "retired");
  if (!edges.length) return toast("There is no edge here to decide.");
  const seen = (row) => ({ revision: row.dataset.revision, status: row.dataset.status, left_pending: isLeft(row) });
  const { id } = await api("POST", decisions, {
    verdict,
    comment,
    seen_at: seenAt,
    relationships: edges.map(({ dataset }) => Number(dataset.edge)),
    expected: Object.fromEntries(edges.map((row) => [row.dataset.edge, seen(row)])),
  });
  recordDecision({ id, job, url: location.href, edges: edges.map((row) => [row.dataset.edge, row.dataset.status, isLeft(row)]) });
  for (const row of edges) {
    mark(row, verdict, verdict === "pending");
    unsaved.delete(row);
  }
  if (!unsaved.size && !outdated) conflict.hidden = true;
  settle();
  if (edges.length > 1) toast(`${count(edges.length)} ${verdict === "pending" ? "left pending" : verdict}.`);
  if (edges.includes(current)) shown = describe(current);
}

/** Decides the chosen edge, or its column. If that fails, the edge is chosen again. */
async function decide(edges, verdict, comment) {
  const [row, fetched] = [current, shown];
  let tried = false;
  for (const one of edges) one.ariaBusy = "true";
  const refusal = await inTurn(async () => {
    tried = true;
    if (!(await fetched)) throw new Error(`${nameOf(row)} could not be shown, so it was not decided.`);
    await save(edges.filter((one) => one === row || verdict !== "confirmed" || !needsReading(one)), verdict, comment);
  });
  for (const one of edges) one.ariaBusy = null;
  if (!refusal) return;
  if (verdict !== "confirmed") edges.forEach((one) => unsaved.add(one));
  settle();
  if (tried && row !== current && !inDialog()) {
    choose(row);
    [restUntil, retry] = [performance.now() + DOUBLE_CLICK_MS, verdict];
  }
  return refusal;
}

function goOnFrom(edges) {
  const beyond = rows.slice(rows.indexOf(edges.at(-1)) + 1);
  choose(beyond.find(isUndecided) ?? (isPending(current) ? null : beyond[0]));
}

function decideAndGoOn(edges, verdict) {
  // The same key again before the next edge has appeared is a bounce, or impatience.
  if (loading() && verdict === lastVerdict) return toast("This edge is not shown yet, so it was not decided.");
  // Just after a failure has brought an edge back, another verdict was meant for the edge that it replaced.
  if (retry && verdict !== retry && performance.now() < restUntil) return;
  decide(edges, verdict);
  goOnFrom(edges);
  lastVerdict = verdict;
}

let outdated = false; // someone else has decided, so the list may be wrong until the page is loaded again

const rowOf = new Map(rows.map((row) => [row.dataset.edge, row]));

async function undo() {
  const undone = await undoLast();
  if (!undone) return;
  if (!undone.edges.every(([id]) => rowOf.has(id))) {
    waiting.clear(); // keys typed after this one were meant for this page
    removeEventListener("beforeunload", holdPage);
    return goBackTo(undone);
  }
  if (undone.skipped) {
    outdated = true;
    throw new Error(outcomeOf(undone));
  }
  for (const [id, status, left] of undone.edges) mark(rowOf.get(id), status, left);
  settle();
  toast(outcomeOf(undone));
  if (!inDialog()) choose(rowOf.get(undone.edges[0][0]));
}

function nextJob() {
  waiting.clear(); // keys typed after this one were meant for a page that nobody has seen yet
  if (conflict.hidden) document.getElementById("next").click();
}

// The dialog stays open until its decision is saved. The comment also outlives loading the page again.
const commentDialog = document.getElementById("with-comment");
const commentForm = commentDialog?.querySelector("form");
let draftKey;

function askForComment() {
  if (commentForm.ariaBusy) return toast("The last comment is still being saved.");
  draftKey = `comment on ${current.dataset.pane}`;
  commentForm.reset();
  commentForm.elements.comment.value = sessionStorage.getItem(draftKey) ?? "";
  commentForm.querySelector("[role=alert]").hidden = true;
  document.getElementById("commented").textContent = nameOf(current);
  commentDialog.showModal();
}

commentForm?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (commentForm.ariaBusy) return;
  const { reach, comment } = Object.fromEntries(new FormData(commentForm));
  const verdict = event.submitter.value;
  const edges = reach === "column" ? columnOf(current) : [current];
  sessionStorage.setItem(draftKey, comment);
  commentForm.ariaBusy = "true";
  const refusal = await (reach === "rest" ? inTurn(() => save(rest(), verdict, comment)) : decide(edges, verdict, comment));
  commentForm.ariaBusy = null;
  if (refusal) return warn(commentForm.querySelector("[role=alert]"), refusal.message);
  sessionStorage.removeItem(draftKey);
  if (!commentDialog.open) return;
  commentDialog.close();
  if (reach !== "rest") goOnFrom(edges);
});
commentDialog?.addEventListener("close", () => {
  if (commentDialog.open) return;
  if (!commentForm.ariaBusy) sessionStorage.removeItem(draftKey);
  current.focus();
});

// Keys and clicks

const moves = {
  j: () => choose(after(current)),
  k: () => choose(after(current, -1)),
  J: () => choose(after(columnOf(current).at(-1))),
  K: () => choose(columnOf(after(columnOf(current)[0], -1) ?? current)[0]),
  l: () => choose(leastCertain()),
  e: () => {
    const all = quotes();
    showQuote(all[(all.findIndex((quote) => quote.ariaCurrent) + 1) % all.length]).catch(complain);
  },
  n: () => inTurn(nextJob),
  "?": () => document.getElementById("keys").showModal(),
};
const acts = {
  confirm: () => decideAndGoOn([current], "confirmed"),
  reject: () => decideAndGoOn([current], "rejected"),
  leave: () => decideAndGoOn([current], "pending"),
  confirmAll: () => inTurn(() => save(rest(), "confirmed")),
  comment: askForComment,
  undo: () => inTurn(undo),
};
const verdicts = {
  c: acts.confirm,
  r: acts.reject,
  p: acts.leave,
  C: () => decideAndGoOn(columnOf(current), "confirmed"),
  R: () => decideAndGoOn(columnOf(current), "rejected"),
  P: () => decideAndGoOn(columnOf(current), "pending"),
  a: acts.confirmAll,
  m: acts.comment,
  u: acts.undo,
};

document.addEventListener("keydown", (event) => {
  if (typing(event) || inDialog()) return;
  // By Shift and not by case, so that Caps Lock cannot widen a decision to a column.
  let key = event.key.length === 1 ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  if (event.target.closest("#edges")) key = { ArrowDown: "j", ArrowUp: "k" }[key] ?? key;
  if (event.repeat && key === "n") return; // a held key would pass over jobs
  const act = moves[key] ?? (mayDecide && !event.repeat ? verdicts[key] : null);
  if (!act) return;
  event.preventDefault();
  act();
});

document.addEventListener("click", (event) => {
  const [row, button, quote, tab] = [".edge", "[data-act]", "a.quote", "#code .tabs a"].map((one) => event.target.closest(one));
  if (row) choose(row);
  if (button && detail.contains(button)) restUntil = performance.now() + DOUBLE_CLICK_MS;
  if (button) acts[button.dataset.act]();
  if (quote || tab) event.preventDefault();
  if (quote) showQuote(quote).catch(complain);
  if (tab) {
    const url = tab.getAttribute("href");
    showFile(url, quotes(), quotes().find((one) => one.getAttribute("href") === url)).catch(complain);
  }
});

const asked = new URLSearchParams(location.search);
const linked = rows.find(({ dataset }) => ["edge", "gap"].some((name) => dataset[name] && dataset[name] === asked.get(name)));
if (mayDecide) settle();
choose(linked ?? rows.find(isUndecided) ?? rows.find(isPending) ?? rows[0]);
