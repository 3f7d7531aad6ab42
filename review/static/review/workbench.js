// The review page: moving through the edges, and deciding them by key.

import { api, toast, typing } from "./api.js";
import { fragment, showFile } from "./workbench-code.js";

const { decisions, seenAt } = document.querySelector(".workbench").dataset;
const detail = document.getElementById("detail");
const rows = [...document.querySelectorAll(".edge")];
const mayDecide = Boolean(document.querySelector('[data-act="undo"]'));
const made = []; // this visit's decisions, for undo
const setAside = new Set(); // left pending on purpose, so "the rest" passes them by
let current;

// Choosing

async function choose(row) {
  if (!row) return;
  current?.removeAttribute("aria-current");
  if (current) current.tabIndex = -1;
  Object.assign((current = row), { ariaCurrent: "true", tabIndex: 0 });
  if (!document.querySelector("dialog[open]")) row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  remember(row);
  await describe(row).catch(complain);
}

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
  const pane = await fragment(row.dataset.pane);
  if (mine !== describing || detail.querySelector("dialog[open]")) return;
  const tabs = pane.querySelector(".tabs");
  tabs.remove();
  tabs.hidden = false;
  document.querySelector("#code .tabs")?.replaceWith(tabs);
  detail.replaceChildren(pane);
  await showQuote(quotes()[0]);
}

const quotes = () => [...detail.querySelectorAll("a.quote")];

function showQuote(quote) {
  for (const other of quotes()) other.ariaCurrent = other === quote ? "true" : null;
  return showFile((quote ?? document.querySelector("#code .tabs a"))?.getAttribute("href"), quotes(), quote);
}

const columnOf = (row) => [...row.parentElement.querySelectorAll(".edge")];
const after = (row, step = 1) => rows[rows.indexOf(row) + step];
const isPending = (row) => row.dataset.status === "pending";
// The model's edges are a witness's word, and nobody should confirm one unread.
const rest = () => rows.filter((row) => isPending(row) && !setAside.has(row) && !row.querySelector('[data-is="model"]'));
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
let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.then(work).catch(halt));

const complain = (error) => toast(error.message, { bad: true });

// A decision that failed stays on screen, and holds back "next job": the steward's fingers are ahead of their eyes.
function halt(refusal) {
  const notice = document.getElementById("conflict");
  notice.firstElementChild.textContent = refusal.message;
  notice.hidden = false;
}

const count = (edges) => `${edges.toLocaleString("en")} ${edges === 1 ? "edge" : "edges"}`;

function mark(row, status) {
  for (const [which, by] of [[row.dataset.status, -1], [status, 1]]) {
    const tally = document.querySelector(`[data-count="${which}"]`);
    tally.textContent = Number(tally.textContent) + by;
  }
  row.dataset.status = status;
}

function settle() {
  document.querySelector('[data-act="undo"]').disabled = !made.length;
  document.querySelector('[data-act="confirmAll"]').disabled = !rest().length;
  document.getElementById("next").classList.toggle("primary", !rows.some((row) => isPending(row) && !setAside.has(row)));
}

function decide(chosen, verdict, comment = "") {
  inTurn(async () => {
    const edges = chosen().filter(({ dataset }) => dataset.edge && dataset.status !== "retired");
    if (!edges.length) return toast("There is no edge here to decide.");
    const { id } = await api("POST", decisions, {
      verdict,
      comment,
      seen_at: seenAt,
      relationships: edges.map(({ dataset }) => Number(dataset.edge)),
      expected: Object.fromEntries(edges.map(({ dataset }) => [dataset.edge, { revision: dataset.revision, status: dataset.status }])),
    });
    made.push({ id, edges: edges.map((row) => ({ row, status: row.dataset.status, aside: setAside.has(row) })) });
    for (const row of edges) {
      mark(row, verdict);
      verdict === "pending" ? setAside.add(row) : setAside.delete(row);
    }
    settle();
    if (edges.length > 1) toast(`${count(edges.length)} ${verdict === "pending" ? "left pending" : verdict}.`);
    if (edges.includes(current)) describe(current).catch(complain);
  });
}

function decideAndGoOn(edges, verdict, comment) {
  decide(() => edges, verdict, comment);
  const beyond = rows.slice(rows.indexOf(edges.at(-1)) + 1);
  choose(beyond.find(isPending) ?? (isPending(current) ? null : beyond[0]));
}

async function undo() {
  if (!made.length) return toast("There is nothing to undo.");
  const { id, edges } = made.at(-1);
  const { skipped } = await api("POST", `${decisions}${id}/undo/`, {});
  made.pop();
  if (skipped) throw new Error(`${count(skipped)} had changed since, and stayed. The others are undone.`);
  for (const { row, status, aside } of edges) {
    mark(row, status);
    aside ? setAside.add(row) : setAside.delete(row);
  }
  settle();
  toast(`Undone: ${count(edges.length)}.`);
  await choose(edges[0].row);
}

const withComment = document.querySelector("#with-comment form");
withComment?.addEventListener("submit", ({ submitter }) => {
  const { reach, comment } = Object.fromEntries(new FormData(withComment));
  withComment.reset();
  if (reach === "rest") decide(rest, submitter.value, comment);
  else decideAndGoOn(reach === "column" ? columnOf(current) : [current], submitter.value, comment);
});
withComment?.parentElement.addEventListener("close", () => current.focus());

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
  n: () => inTurn(() => document.getElementById("conflict").hidden && document.getElementById("next").click()),
  "?": () => document.getElementById("keys").showModal(),
};
const acts = {
  confirm: () => decideAndGoOn([current], "confirmed"),
  reject: () => decideAndGoOn([current], "rejected"),
  leave: () => decideAndGoOn([current], "pending"),
  confirmAll: () => decide(rest, "confirmed"),
  comment: () => withComment.parentElement.showModal(),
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
  if (typing(event)) return;
  // By Shift and not by case, so that Caps Lock cannot widen a decision to a column.
  let key = event.key.length === 1 ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  if (event.target.closest("#edges")) key = { ArrowDown: "j", ArrowUp: "k" }[key] ?? key;
  const act = moves[key] ?? (mayDecide && !event.repeat ? verdicts[key] : null);
  if (!act) return;
  event.preventDefault();
  act();
});

document.addEventListener("click", (event) => {
  const [row, button, quote, tab] = [".edge", "[data-act]", "a.quote", "#code .tabs a"].map((one) => event.target.closest(one));
  if (row) choose(row);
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
choose(linked ?? rows.find(isPending) ?? rows[0]);
