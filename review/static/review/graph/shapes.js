// From the server's drawing to boxes with sizes, and the wires between them. Nothing has a position yet.
//
// A box is a dataset's card, a fold that stands for many datasets, or a gap that leads nobody knows where. Before a box
// stand its steps: one for each job that writes it, and one for its gaps. A job that writes two datasets has a step
// before each, so that no line suggests that an input reaches an output that it does not.

import { count, widthOf } from "./dom.js";

export const SIZE = { header: 44, row: 22, footer: 24, step: 22, stepPitch: 28, anchor: 22 };
export const FONT = { title: "600 13px", caption: "400 11px", row: "400 12px", small: "400 10.5px", step: "500 11px", tag: "700 9px" };
const ROWS = { focus: 18, neighbour: 5 };
const FEW = { cards: 14, siblings: 3 }; // past these, cards start with their columns folded
export const ASSETS = ["dashboard", "metric", "model"];

export const isNesting = (edge) => edge.kind === "nested_path";
export const fullColumn = ({ column, field }) => [column, field].filter(Boolean).join(".");
/** An edge once for each pair of fields that it links on the highlighted path. */
export const byField = (edge) =>
  edge.field_pairs.length
    ? edge.field_pairs.map((pair) => ({ ...edge, source: { ...edge.source, field: pair.source }, target: { ...edge.target, field: pair.target } }))
    : [edge];
/** What a click on an edge chooses. A step between nested paths is no stored edge, so it goes by its ends. */
export const choiceOf = (edge) => (isNesting(edge) ? { nesting: `${edge.source.dataset_id}:${edge.target.dataset_id}` } : { edge: edge.id });
export const isInfluence = (edge) => Boolean(edge.source.column && !edge.target.column);
export const foldedIn = (drawing) => drawing.cards.flatMap((card) => [...card.upstream.folded, ...card.downstream.folded]);
export const tagLabel = (tags) => (tags.length > 1 ? `${tags[0]} +${tags.length - 1}` : tags[0]);
export const shortType = (type) => type.replace(/[(<].*/s, "");
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

/** The name's last part, and what comes before it. */
function titles(card, focus) {
  const [, before = "", last = card.name] = ASSETS.includes(card.kind)
    ? [null, card.kind, card.name]
    : (card.name.match(card.name.includes("://") ? /^(.+[^/])\/([^/]+)\/?$/s : /^([^.]+)\.(.+)$/s) ?? []);
  const elsewhere = ["account", "region"].filter((part) => card[part] && focus[part] && card[part] !== focus[part]);
  return { title: last, caption: [card.system, before.replace(card.system ? /^[\w+.-]+:\/\// : "", ""), ...elsewhere.map((part) => card[part])].filter(Boolean).join(" · ") };
}

function cardBox(card, { drawing, view, cards, lit, gaps }) {
  const isLit = (column) => lit.has(`${card.id} ${column.name}`);
  const siblings = drawing.cards.filter((one) => one.parent === card.parent && one.side === card.side).length;
  const quiet = drawing.cards.length > FEW.cards || siblings > FEW.siblings;
  const usual = card.id === drawing.focus ? ROWS.focus : quiet ? 0 : ROWS.neighbour;
  const whole = view.list("columns").includes(String(card.id));
  const brief = card.columns.filter((column, index) => index < usual || isLit(column) || (usual && card.columns.length === usual + 1));
  const rows = (whole ? card.columns : brief).map((column, index) => ({
    ...column,
    y: SIZE.header + SIZE.row * (index + 0.5) + 2,
    lit: isLit(column),
    gap: (gaps.get(card.id) ?? []).some((gap) => gap.target?.column === column.name),
  }));
  const { title, caption } = titles(card, cards.get(drawing.focus));
  const extra = (row) => (row.tags.length ? widthOf(tagLabel(row.tags), FONT.tag) + 16 : 0) + (row.gap ? 18 : 0);
  const widths = rows.map((row) => widthOf(row.name, FONT.row) + widthOf(shortType(row.type), FONT.small) + extra(row) + 40);
  return {
    key: `card ${card.id}`,
    type: "card",
    card,
    title,
    caption,
    rows,
    whole,
    foldable: brief.length < card.columns.length,
    asset: ASSETS.includes(card.kind),
    lit: rows.some((row) => row.lit),
    width: clamp(Math.max(widthOf(title, FONT.title) + 54, widthOf(caption, FONT.caption) + 54, ...widths), 150, 250),
    height: SIZE.header + (rows.length ? SIZE.row * rows.length + 4 : 0) + SIZE.footer,
    upstream: card.side === "upstream",
    steps: [],
  };
}

function addStep(box, step) {
  // Upwards from the header, which leaves the way to the rows clear.
  const y = SIZE.anchor - SIZE.stepPitch * box.steps.length;
  box.steps.push({ ...step, y, width: Math.min(widthOf(step.label, FONT.step), 132) + 32 });
  return box.steps.at(-1);
}

/** Where a wire meets a card: at the column's row or, if that is not shown, at the footer that hides it. */
const port = (box, column) => box.rows.find((row) => row.name === column)?.y ?? box.height - SIZE.footer / 2;

export function shapesOf(drawing, view) {
  const cards = new Map(drawing.cards.map((card) => [card.id, card]));
  const folded = foldedIn(drawing).map((one) => one.edge);
  const marked = (edge) => edge.lit || String(edge.id) === view.get("edge");
  const ends = [...drawing.edges, ...folded].filter(marked).flatMap((edge) => [edge.source, edge.target]);
  const lit = new Set([...ends, ...(drawing.lit ? [drawing.lit] : [])].map((end) => `${end.dataset_id} ${end.column}`));
  const gaps = Map.groupBy(drawing.gaps, (gap) => gap.into);
  const byId = new Map(drawing.cards.map((card) => [card.id, cardBox(card, { drawing, view, cards, lit, gaps })]));
  const boxes = [...byId.values()];
  const wires = [];

  function columnWire(edge) {
    const [from, to] = [byId.get(edge.source.dataset_id), byId.get(edge.target.dataset_id)];
    const step = isInfluence(edge) && to.steps.find((one) => one.job === edge.job_id);
    const toY = isInfluence(edge) ? (step?.y ?? SIZE.anchor) : port(to, edge.target.column);
    const type = isInfluence(edge) ? "influence" : "value";
    return { type, edge, pending: edge.pending, lit: edge.lit, from, fromY: port(from, edge.source.column), to, toY, step };
  }

  for (const edges of Map.groupBy(drawing.edges, (edge) => `${edge.target.dataset_id} ${edge.job_id}`).values()) {
    const [{ job, job_system, job_id, target }] = edges;
    const to = byId.get(target.dataset_id);
    const state = (some) => ({ pending: some.every((edge) => edge.pending), lit: some.some((edge) => edge.lit) });
    const step = job && addStep(to, { type: "job", label: job_system === "Glue" ? job : `${job_system}: ${job}`, job: job_id, choice: { job: `${job_id}:${target.dataset_id}` }, ...state(edges) });
    for (const [source, some] of Map.groupBy(edges, (edge) => edge.source.dataset_id)) {
      const edge = some.find((one) => !one.source.column) ?? some[0];
      wires.push({ type: "table", edge, ...state(some), from: byId.get(source), fromY: SIZE.anchor, to, toY: step?.y ?? SIZE.anchor, step });
    }
  }

  const chosen = (end) => end.dataset_id === drawing.lit?.dataset_id && end.column === drawing.lit.column;
  const shown = (edge) => edge.source.column && (marked(edge) || (isInfluence(edge) && chosen(edge.source)));
  for (const edge of drawing.edges.filter(shown)) wires.push(columnWire(edge));

  for (const box of byId.values()) {
    const { id } = box.card;
    const gapState = (way, some) => ({ choice: { gap: `${way}:${id}` }, lit: some.some((gap) => gap.lit) });
    if (gaps.has(id)) addStep(box, { type: "gap", label: count(gaps.get(id).length, "gap"), ...gapState("into", gaps.get(id)) });

    // A gap that the lit column goes into: its values may well go on, unseen.
    for (const gap of (gaps.get(id) ?? []).filter((one) => one.lit)) {
      for (const source of gap.sources.filter((end) => lit.has(`${end.dataset_id} ${end.column}`) && byId.has(end.dataset_id))) {
        const [from, step] = [byId.get(source.dataset_id), box.steps.at(-1)];
        wires.push({ type: "gap", from, fromY: port(from, source.column), to: box, toY: step.y, step });
      }
    }

    const leaving = drawing.gaps.filter((gap) => gap.out_of.includes(id));
    if (leaving.length) {
      const caption = count(leaving.length, "gap");
      const stub = { key: `stub ${id}`, type: "stub", title: "Unknown destination", caption, ...gapState("from", leaving) };
      boxes.push(Object.assign(stub, { width: widthOf(stub.title, FONT.title) + 54, height: SIZE.header, steps: [], last: true }));
      wires.push({ type: "gap", from: box, fromY: SIZE.anchor, to: stub, toY: SIZE.anchor });
    }

    for (const side of ["upstream", "downstream"].filter((one) => box.card[one].folded.length)) {
      const members = box.card[side].folded;
      const onPath = members.filter((one) => one.edge.lit);
      const fold = {
        key: `fold ${id}:${side}`,
        type: "fold",
        title: count(members.length, "more dataset"),
        caption: onPath.length ? `${onPath.length.toLocaleString("en")} on the highlighted path` : "List and filter them",
        choice: { fold: `${id}:${side}` },
        lit: onPath.length > 0,
        upstream: side === "upstream",
      };
      boxes.push(Object.assign(fold, { width: 176, height: SIZE.header, steps: [], last: true }));
      const join = (type, y) =>
        wires.push(fold.upstream ? { type, from: fold, fromY: SIZE.anchor, to: box, toY: y } : { type, from: box, fromY: y, to: fold, toY: SIZE.anchor });
      join("table", fold.upstream ? port(box, null) : SIZE.anchor);
      for (const column of new Set(onPath.map(({ edge }) => (fold.upstream ? edge.target : edge.source).column))) join("value", port(box, column));
    }
  }

  /** The wires of one column alone, for as long as it is pointed at. */
  const wiresAt = (id, column) =>
    drawing.edges.filter((edge) => [edge.source, edge.target].some((end) => end.dataset_id === id && end.column === column)).map(columnWire);

  return { boxes, wires, wiresAt, focus: byId.get(drawing.focus) };
}
