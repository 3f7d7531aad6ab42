// Calling the REST API from a page, and saying how it went.

export class Refusal extends Error {
  constructor(status, answer) {
    super(answer?.detail ?? `The server answered ${status}.`);
    Object.assign(this, { status, answer });
  }
}

export async function api(method, url, body) {
  const headers = {
    "Content-Type": "application/json",
    "X-CSRFToken": document.querySelector('meta[name="csrf-token"]').content,
  };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Refusal(0, { detail: "The server cannot be reached." });
  });
  const answer = await response.json().catch(() => null);
  if (response.status === 401) throw new Refusal(401, { detail: "You are signed out. Load the page again." });
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

let fading;

export function toast(message, { bad = false, action } = {}) {
  const box = document.getElementById("toast");
  box.className = bad ? "bad" : "";
  box.replaceChildren(message);
  if (action) {
    box.append(Object.assign(document.createElement("button"), { className: "small", textContent: action.label, onclick: action.run }));
  }
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), bad || action ? 10000 : 4000);
}

/** Goes to a page, or loads this one again, and shows the message there. */
export function leave(message, url, bad = false) {
  if (message) sessionStorage.setItem("toast", JSON.stringify([message, { bad }]));
  if (url) location.assign(url);
  else location.reload();
}

/** Whether a key press is meant for a field or a dialog, and so is not a shortcut. */
export function typing(event) {
  const field = "input:not([type=checkbox]), textarea, select, dialog";
  return event.ctrlKey || event.metaKey || event.altKey || Boolean(event.target.closest(field));
}
