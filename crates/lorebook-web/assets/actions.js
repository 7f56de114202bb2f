/* global on */

// Forms that change something

const DOUBLE_CLICK = { ms: 700, pixels: 6 };

// The second click of a double one can land on the next page, where another row's button has moved under it.
on("click", "form[method=post] button", (_, event) => {
  if (event.detail === 0) return;
  const click = { at: Date.now(), x: event.clientX, y: event.clientY };
  const last = JSON.parse(sessionStorage.getItem("click"));
  const isSecond = last && click.at - last.at < DOUBLE_CLICK.ms && Math.hypot(click.x - last.x, click.y - last.y) < DOUBLE_CLICK.pixels;
  if (isSecond) event.preventDefault();
  else sessionStorage.setItem("click", JSON.stringify(click));
});

on("submit", "form[method=post]", (form) => {
  const rows = [...document.querySelectorAll("[data-row]")];
  const acted = form.id === "selection" ? document.querySelector("[name=pick]:checked") : form;
  const row = rows.indexOf(acted?.closest("li, article")?.querySelector("[data-row]"));
  sessionStorage.setItem("place", JSON.stringify({ address: form.elements.back?.value, top: scrollY, row }));
});

document.addEventListener("DOMContentLoaded", () => {
  const place = JSON.parse(sessionStorage.getItem("place"));
  sessionStorage.removeItem("place");
  if (!place || place.address !== document.querySelector("main").dataset.address) return;
  const rows = document.querySelectorAll("[data-row]");
  rows[Math.min(place.row, rows.length - 1)]?.focus({ preventScroll: true });
  if (!document.querySelector(".banner")) scrollTo(0, place.top);
});

// Selecting

let lastPicked;
const boxes = () => [...document.querySelectorAll("[name=pick]")];

function showSelection() {
  const count = boxes().filter((box) => box.checked).length;
  const isAll = count === boxes().length;
  Object.assign(document.querySelector("[data-pick-all]"), { checked: isAll, indeterminate: count > 0 && !isAll });
  document.querySelector("[data-picked]").textContent = count ? `${count} selected` : "Select all";
}

on("click", "[name=pick]", (box, event) => {
  const [from, to] = [boxes().indexOf(lastPicked), boxes().indexOf(box)].sort((a, b) => a - b);
  if (event.shiftKey && from >= 0) for (const other of boxes().slice(from, to + 1)) other.checked = box.checked;
  lastPicked = box;
  showSelection();
});

on("click", "[data-pick-all]", (all) => {
  for (const box of boxes()) box.checked = all.checked;
  showSelection();
});
