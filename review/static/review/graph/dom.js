// Building elements. Names only ever become text nodes and attribute values, so they cannot be taken for markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (Array.isArray(value)) element.setAttribute(name, value.filter(Boolean).join(" "));
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const utc = (moment) => `${new Date(moment).toISOString().slice(0, 19).replace("T", " ")} UTC`;

const ruler = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;

/** `font` is a weight and a size, as graph.css has them for that text. */
export function widthOf(text, font) {
  ruler.font = `${font} ${family}`;
  return Math.ceil(ruler.measureText(text).width);
}

/** Cut in the middle, since names that share a long start differ at the end. */
export function shortened(text, font, room) {
  if (widthOf(text, font) <= room) return text;
  const letters = [...text];
  for (let half = Math.min(40, letters.length >> 1); half > 0; half--) {
    const cut = `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
    if (widthOf(cut, font) <= room) return cut;
  }
  return "…";
}
