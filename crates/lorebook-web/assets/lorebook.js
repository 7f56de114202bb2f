// Conveniences only: every page works without this.
"use strict";

const TYPING_PAUSE_MS = 120;
const root = document.documentElement;

/** Handles `type` events that start inside an element matching `selector`, even one that is added later. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Themes

root.classList.add("scripted");
root.dataset.theme = localStorage.getItem("theme") ?? "";

on("click", "[data-theme-switch]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  root.dataset.theme = other === system ? "" : other;
  localStorage.setItem("theme", root.dataset.theme);
});

// Results that follow a form as it is filled in

let pause;
let pending;

async function refresh(form) {
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const results = document.getElementById("results");
  pending?.abort();
  pending = new AbortController();
  results.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(`${address}&part=results`, { signal: pending.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("#results, [role=alert]");
    // The login has ended, or the answer is no page of ours.
    if (!fresh || response.status === 401) return location.assign(address);
    results.replaceChildren(...(fresh.id === "results" ? fresh.childNodes : [fresh]));
    history.replaceState(null, "", address);
    rememberList();
  } catch (error) {
    if (error.name === "AbortError") return;
    const textContent = "The server is not answering. Is lorebook serve still running?";
    results.replaceChildren(Object.assign(document.createElement("p"), { className: "banner refusal", role: "alert", textContent }));
  }
  results.removeAttribute("aria-busy");
  localiseTimes();
}

function refreshSoon(form, delay) {
  clearTimeout(pause);
  pause = setTimeout(refresh, delay, form);
}

on("input", "form[data-live]", (form, event) => refreshSoon(form, event.target.type === "radio" ? 0 : TYPING_PAUSE_MS));

on("submit", "form[data-live]", (form, event) => {
  event.preventDefault();
  refreshSoon(form, 0);
});

// Fields

function countCharacters(field) {
  const count = [...field.value].length;
  document.getElementById(field.dataset.counted).textContent = `${count.toLocaleString("en")} character${count === 1 ? "" : "s"}`;
}

on("input", "[data-counted]", countCharacters);

// Buttons and menus

on("click", "[data-dismiss]", (button) => button.parentElement.remove());

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy) ?? button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    // There is no clipboard over plain HTTP to another machine.
    getSelection().selectAllChildren(source);
  }
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", (event) => closeMenus(event.target));

// The keyboard

function moveInList(step) {
  const rows = [...document.querySelectorAll(document.querySelector(".menu[open]") ? ".menu[open] a" : "[data-row]")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

function keyInField(field, event) {
  const save = field.form?.querySelector(".primary");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save?.click();
  else if (event.key === "ArrowDown" && field.type === "search") moveInList(1);
  else if (event.key === "Escape") field.blur();
  else return;
  event.preventDefault();
}

function keyOnPage(event) {
  const ownBox = event.key === "x" && event.target.closest(".memory")?.querySelector("[name=pick]");
  if (ownBox) return ownBox.click();
  // A key that is held down must not act again on the next page.
  const target = !event.repeat && document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  const step = { j: 1, k: -1, ...(event.target.matches("[data-row], .menu *") && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  if (event.key === "Escape") return closeMenus(null);
  if (!step && !(target && target.checkVisibility({ visibilityProperty: true }))) return;
  event.preventDefault();
  if (step) return moveInList(step);
  target.focus();
  target.click();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const isField = event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  // A stray key must not leave a half-written memory.
  if (isField || event.target.closest(".editor")) keyInField(event.target, event);
  else if (!event.ctrlKey && !event.metaKey && !event.altKey && !document.querySelector(".editor")) keyOnPage(event);
});

// On arrival

/** Lets "← Memories" lead back to the search and filters that were in use. */
function rememberList() {
  const key = `list ${new URLSearchParams(location.search).get("scope")}`;
  if (location.pathname === "/memories") sessionStorage.setItem(key, location.pathname + location.search);
  const crumb = document.querySelector("[data-list]");
  if (crumb) crumb.href = sessionStorage.getItem(key) ?? crumb.href;
}

/** Shows the first heading of each of the reader's own days. */
function localiseDays() {
  const dayOf = (date) => date.toLocaleDateString(undefined, { weekday: "long", day: "numeric", month: "long", year: "numeric" });
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  const names = { [dayOf(new Date())]: "Today", [dayOf(yesterday)]: "Yesterday" };
  let last;
  for (const heading of document.querySelectorAll("[data-day]")) {
    const day = dayOf(new Date(heading.dataset.day));
    heading.hidden = day === last;
    heading.firstChild.textContent = names[day] ?? day;
    last = day;
  }
}

function localiseTimes() {
  localiseDays();
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString();
    if ("clock" in time.dataset) {
      time.textContent = date.toLocaleString(undefined, { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });
    }
  }
}

document.addEventListener("DOMContentLoaded", () => {
  localiseTimes();
  document.querySelectorAll("[data-counted]").forEach(countCharacters);

  // Reloading should neither send a form again nor repeat its notice.
  const { address } = document.querySelector("main").dataset;
  if (address) history.replaceState(null, "", address);
  rememberList();
});
