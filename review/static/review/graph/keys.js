// The graph is one tab stop. Within it, the arrow keys go to the nearest thing in their direction.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN = 80;
export const ZOOM = 1.25;

function middle(element) {
  const { x, y, width, height } = element.getBBox();
  return [x + width / 2, y + height / 2];
}

function nearest(from, [dx, dy], candidates) {
  const [x, y] = middle(from);
  let best = { cost: Infinity };
  for (const element of candidates) {
    const [toX, toY] = middle(element);
    const [ahead, aside] = [(toX - x) * dx + (toY - y) * dy, Math.abs((toX - x) * dy + (toY - y) * dx)];
    const cost = ahead + 3 * aside;
    if (ahead > 4 && cost < best.cost) best = { cost, element };
  }
  return best.element;
}

export function listenToKeys(canvas, viewport) {
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const current = event.target.closest(".control");
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) {
      viewport.pan(-PAN * arrow[0], -PAN * arrow[1], true);
    } else if (arrow) {
      const next = current ? nearest(current, arrow, canvas.querySelectorAll(".control")) : canvas.querySelector(".focus .header");
      next?.focus({ preventScroll: true });
      if (next) viewport.reveal(next);
    } else if (current && ["Enter", " "].includes(event.key)) {
      current.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    } else if (["+", "=", "-"].includes(event.key)) {
      viewport.zoom(event.key === "-" ? 1 / ZOOM : ZOOM);
    } else if (event.key === "0") {
      viewport.fit();
    } else {
      return;
    }
    event.preventDefault();
  });
}
