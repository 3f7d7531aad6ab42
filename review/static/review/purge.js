// Shows where a text or a file is stored, and purges exactly what was looked for.

const search = document.getElementById("sought");
const preview = document.getElementById("preview");
let sought;

search.addEventListener("submit", () => {
  if (!search.ariaBusy) sought = Object.fromEntries([...new FormData(search)].filter(([, value]) => value.trim()));
});

search.addEventListener("answered", ({ detail: { places } }) => {
  const body = preview.querySelector("tbody");
  body.replaceChildren();
  for (const { place, rows, jobs } of places) {
    const row = body.insertRow();
    for (const text of [place, rows.toLocaleString("en"), jobs.join(", ")]) row.insertCell().textContent = text;
  }
  preview.querySelector("table").hidden = !places.length;
  document.getElementById("nowhere").hidden = places.length > 0;
  document.getElementById("confirm").dataset.with = JSON.stringify(sought);
});

preview.addEventListener("answered", ({ detail: { compacted } }) => {
  search.reset();
  document.getElementById("uncompacted").hidden = compacted;
});
