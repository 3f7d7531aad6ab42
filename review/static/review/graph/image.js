// The whole drawing as a file, in the theme's colours. A PNG is painted shape by shape, because the content security
// policy lets no image be loaded from a blob.

import { html, svg } from "./dom.js";

const MARGIN = 24;
const CANVAS = { side: 16000, area: 100e6 };
const GEOMETRY = ["x", "y", "width", "height", "rx", "cx", "cy", "r", "d"];
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor"];

/** Every visible shape, with its style spelled out. */
function* shapesIn(group, opacity = 1) {
  for (const element of group.children) {
    if (element.matches("title, .reach, #preview")) continue;
    const style = getComputedStyle(element);
    if (element.tagName === "g") {
      yield* shapesIn(element, opacity * style.opacity);
    } else if (style.fill !== "rgba(0, 0, 0, 0)" || style.stroke !== "none") {
      const geometry = GEOMETRY.filter((name) => element.hasAttribute(name)).map((name) => [name, element.getAttribute(name)]);
      const looks = [...PAINT, ...(element.tagName === "text" ? TYPE : [])].map((name) => [name, style.getPropertyValue(name)]);
      yield { tag: element.tagName, text: element.textContent, ...Object.fromEntries([...geometry, ...looks]), opacity: opacity * style.opacity };
    }
  }
}

function asSvg(shapes, { x, y, width, height }) {
  // XML has no way to hold a control character.
  const parts = shapes.map(({ tag, text, ...attributes }) => svg(tag, attributes, text?.replace(/\p{Cc}/gu, "\ufffd")));
  const root = svg("svg", { viewBox: `${x} ${y} ${width} ${height}`, width, height }, parts);
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

function asPng(shapes, { x, y, width, height }) {
  const scale = Math.min(2, CANVAS.side / Math.max(width, height), Math.sqrt(CANVAS.area / (width * height)));
  const canvas = html("canvas", { width: Math.floor(width * scale), height: Math.floor(height * scale) });
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.translate(-x, -y);
  for (const shape of shapes) {
    Object.assign(pen, { globalAlpha: shape.opacity, fillStyle: shape.fill, strokeStyle: shape.stroke });
    if (shape.tag === "text") {
      pen.font = `${shape["font-weight"]} ${shape["font-size"]} ${shape["font-family"]}`;
      pen.textAlign = shape["text-anchor"].replace("middle", "center");
      pen.fillText(shape.text, shape.x, shape.y);
      continue;
    }
    const path = new Path2D(shape.d);
    if (shape.tag === "rect") path.roundRect(shape.x, shape.y, shape.width, shape.height, Number(shape.rx ?? 0));
    if (shape.tag === "circle") path.arc(shape.cx, shape.cy, shape.r, 0, 2 * Math.PI);
    if (shape.fill !== "none") pen.fill(path);
    if (shape.stroke === "none") continue;
    Object.assign(pen, { lineWidth: parseFloat(shape["stroke-width"]), lineCap: shape["stroke-linecap"], lineJoin: shape["stroke-linejoin"] });
    pen.setLineDash(shape["stroke-dasharray"].match(/[\d.]+/g) ?? []);
    pen.stroke(path);
  }
  return new Promise((resolve) => canvas.toBlob(resolve));
}

export async function saveImage(scene, format, name, caption) {
  const box = scene.getBBox();
  const frame = { x: box.x - MARGIN, y: box.y - MARGIN, width: Math.max(box.width, 420) + 2 * MARGIN, height: box.height + 3 * MARGIN };
  const { backgroundColor, color, fontFamily } = getComputedStyle(scene.ownerSVGElement);
  const font = { "font-family": fontFamily, "font-size": "11px", "font-weight": 400, "text-anchor": "start" };
  const shapes = [
    { tag: "rect", ...frame, fill: backgroundColor, stroke: "none", opacity: 1 },
    ...shapesIn(scene),
    { tag: "text", text: caption, x: box.x, y: frame.y + frame.height - MARGIN / 2, fill: color, opacity: 1, ...font },
  ];
  const href = URL.createObjectURL(await (format === "svg" ? asSvg : asPng)(shapes, frame));
  html("a", { href, download: `${name.replace(/[^\p{L}\p{N}_.-]+/gu, "-")}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
