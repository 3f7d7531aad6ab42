// The queue: a decision on ticked jobs says how many edges it is for, and the server holds it to that number.

import "./undo.js";

document.querySelector('[data-open="decide-ticked"]')?.addEventListener("click", () => {
  const ticked = [...document.querySelectorAll("[data-edges]:checked")];
  const edges = ticked.reduce((sum, { dataset }) => sum + Number(dataset.edges), 0);
  const form = document.getElementById("ticked");
  form.elements.at_most.value = edges;
  form.querySelector("h2").textContent = `Decide ${edges.toLocaleString("en")} ${edges === 1 ? "edge" : "edges"} in the ticked jobs`;
});
