// Layers from left to right, in the direction of the data. It gives each box an x and a y, and each wire a path.

import { SIZE } from "./shapes.js";

const SPACE = { boxes: 22, lanes: 12, slot: 6, bend: 28, stem: 18, loop: 12 };
const SWEEPS = 3;

/** Gives each box its `layer`. A wire that closes a cycle is left to run backwards. */
function rank(boxes, wires, focus) {
  const leaving = Map.groupBy(wires, (wire) => wire.from);
  const open = new Set();
  const after = new Map();
  const order = [];
  function visit(box) {
    after.set(box, []);
    open.add(box);
    for (const to of new Set((leaving.get(box) ?? []).map((wire) => wire.to))) {
      if (open.has(to)) continue;
      after.get(box).push(to);
      if (!after.has(to)) visit(to);
    }
    open.delete(box);
    order.unshift(box);
  }
  for (const box of [focus, ...boxes]) if (!after.has(box)) visit(box);

  for (const box of order) box.layer = 0;
  for (const box of order) for (const to of after.get(box)) to.layer = Math.max(to.layer, box.layer + 1);
  // A source belongs beside what it feeds, and not at the far left.
  for (const box of order.toReversed()) {
    const next = after.get(box).map((to) => to.layer);
    if (next.length && (box.upstream || box.layer === 0)) box.layer = Math.min(...next) - 1;
  }
}

/** Wires that pass a layer need room in it: one lane for each box that they leave, with a slot for each of its rows. */
function layersOf(boxes, wires) {
  const layers = Array.from({ length: Math.max(...boxes.map((box) => box.layer)) + 1 }, () => []);
  const add = (item) => layers[item.layer].push(Object.assign(item, { y: 0, before: new Set(), after: new Set() }));
  const looped = new Set(wires.filter((wire) => wire.from === wire.to).map((wire) => wire.to));
  for (const box of boxes) {
    const loop = looped.has(box) ? 2 * SPACE.loop : 0;
    add(Object.assign(box, { lanes: new Map(), loop, above: loop + SIZE.stepPitch * Math.max(0, box.steps.length - 1), anchor: SIZE.anchor }));
  }
  for (const { from, fromY, to } of wires.filter((wire) => wire.from.layer < wire.to.layer)) {
    let previous = from;
    for (let layer = from.layer + 1; layer <= to.layer; layer++) {
      let next = to;
      if (layer < to.layer) {
        if (!from.lanes.has(layer)) add(from.lanes.set(layer, { layer, slots: [], above: 0, anchor: 0, upstream: from.upstream }).get(layer));
        next = from.lanes.get(layer);
        next.slots = [...new Set([...next.slots, fromY])].sort((a, b) => a - b);
        next.height = SPACE.slot * (next.slots.length - 1);
      }
      previous.after.add(next);
      next.before.add(previous);
      previous = next;
    }
  }
  return layers;
}

/** Puts a layer's items, in their order, as near to where each wants to be as the others allow. */
function settle(items) {
  const blocks = [];
  let offset = 0;
  for (const [index, item] of items.entries()) {
    const previous = items[index - 1];
    if (previous) offset += previous.height + item.above + (item.slots && previous.slots ? SPACE.lanes : SPACE.boxes);
    item.offset = offset;
    let block = { items: [item], sum: item.wanted - item.anchor - offset };
    while (blocks.length && blocks.at(-1).sum / blocks.at(-1).items.length > block.sum / block.items.length) {
      const last = blocks.pop();
      block = { items: [...last.items, ...block.items], sum: last.sum + block.sum };
    }
    blocks.push(block);
  }
  for (const block of blocks) for (const item of block.items) item.y = Math.round(block.sum / block.items.length) + item.offset;
}

/** Each item goes towards the mean of its neighbours, which untangles most crossings. */
function arrange(layers, focus) {
  function sweep(ordered, neighbours, reorder) {
    for (const items of ordered) {
      for (const item of items) {
        const near = [...neighbours(item)];
        item.wanted = near.length ? near.reduce((sum, one) => sum + one.y + one.anchor, 0) / near.length : item.y + item.anchor;
      }
      if (reorder) items.sort((a, b) => a.wanted - b.wanted || Boolean(a.last) - Boolean(b.last));
      settle(items);
    }
  }
  for (let round = 0; round < SWEEPS; round++) {
    sweep(layers, (item) => item.before, true);
    sweep(layers.toReversed(), (item) => item.after, true);
  }
  sweep(layers, (item) => item.before, true);
  for (let round = 0; round < SWEEPS; round++) sweep(layers, (item) => [...item.before, ...item.after], false);
  // Last, each side follows what is nearer the focus, so that a plain chain comes out straight.
  sweep(layers.toReversed(), (item) => (item.upstream || !item.before.size ? item.after : []), false);
  sweep(layers, (item) => (item.upstream || item === focus ? [] : item.before), false);
}

/** Each layer is a stretch in which wires bend, a stretch for steps, and the boxes. */
function spread(layers) {
  let x = 0;
  return layers.map((items) => {
    const boxes = items.filter((item) => !item.slots);
    const rise = Math.max(0, ...items.flatMap((item) => [...item.before].map((one) => Math.abs(one.y - item.y) + one.height / 2)));
    const steps = Math.max(0, ...boxes.flatMap((box) => box.steps.map((step) => step.width)));
    const start = x + SPACE.bend + Math.min(64, Math.round(rise / 9));
    const left = start + steps + SPACE.stem;
    const width = Math.max(0, ...boxes.map((box) => box.width));
    for (const box of boxes) {
      Object.assign(box, { x: left, width });
      for (const step of box.steps) step.x = left - SPACE.stem - step.width;
    }
    x = left + width;
    return { start, left, right: x, top: Math.min(...items.map((item) => item.y - item.above)) };
  });
}

export const bend = (x0, y0, x1, y1) => `C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`;

function rounded(points) {
  const towards = ([x, y], [toX, toY]) => {
    const reach = Math.min(8, Math.hypot(toX - x, toY - y) / 2);
    return `${x + reach * Math.sign(toX - x)} ${y + reach * Math.sign(toY - y)}`;
  };
  const corners = points.slice(1, -1).map((point, index) => `L${towards(point, points[index])}Q${point.join(" ")} ${towards(point, points[index + 2])}`);
  return `M${points[0].join(" ")}${corners.join("")}L${points.at(-1).join(" ")}`;
}

/** Places the boxes, and returns the function that gives a wire's path and its end. */
export function layOut({ boxes, wires, focus }) {
  rank(boxes, wires, focus);
  const layers = layersOf(boxes, wires);
  arrange(layers, focus);
  const columns = spread(layers);
  const loops = wires.filter((wire) => wire.from.layer >= wire.to.layer);

  return function route(wire) {
    const { from, to } = wire;
    const end = [wire.step ? wire.step.x : to.x, to.y + wire.toY];
    let [x, y] = [from.x + from.width, from.y + wire.fromY];
    if (from.layer >= to.layer) {
      const rivals = loops.filter((one) => (from === to ? one.from === from && one.to === to : one.from !== one.to));
      const away = SPACE.loop + SPACE.slot * (Math.max(0, rivals.indexOf(wire)) % 6);
      const top = from === to ? to.y - to.above + to.loop : Math.min(...columns.slice(to.layer, from.layer + 1).map((column) => column.top)) - SPACE.loop;
      const [out, back] = [x + away + 8, (from === to ? Math.min(to.x, ...to.steps.map((step) => step.x)) : columns[to.layer].start) - away];
      return { end, path: rounded([[x, y], [out, y], [out, top - away], [back, top - away], [back, end[1]], end]) };
    }
    let path = `M${x} ${y}`;
    for (let layer = from.layer + 1; layer < to.layer; layer++) {
      const lane = from.lanes.get(layer);
      const through = lane.y + SPACE.slot * Math.max(0, lane.slots.indexOf(wire.fromY));
      path += `${bend(x, y, columns[layer].start, through)}H${columns[layer].right}`;
      [x, y] = [columns[layer].right, through];
    }
    return { end, path: `${path}${bend(x, y, columns[to.layer].start, end[1])}H${end[0]}` };
  };
}
