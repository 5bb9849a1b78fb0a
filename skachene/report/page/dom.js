// The page's elements, and its messages.

export const $ = (id) => document.getElementById(id);
export const number = (n) => n.toLocaleString("en");

let hintTimer = 0;

/** Show a lasting message, or hide its place if there is no `text`. */
export function say(id, text, { mild = false } = {}) {
  Object.assign($(id), { textContent: text, hidden: !text, className: mild ? "mild" : "" });
}

/** Show a passing message over the fruit. */
export function hint(text) {
  $("hint").textContent = text;
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => ($("hint").textContent = ""), 2500);
}
