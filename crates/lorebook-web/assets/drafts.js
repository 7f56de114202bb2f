/* global on, countCharacters */

// Drafts. They are kept for each user until saved or discarded, and outlive the tab, since a new login opens another.

const DRAFT = "draft ";
const draftKeys = (prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));
const ownPrefix = () => `${DRAFT}${document.querySelector("main").dataset.user} `;
const keyOf = (form) => ownPrefix() + form.dataset.draft;

/** What a person can change, and the version that they started from. */
const draftFields = (form) => [...form.elements].filter((field) => field.name === "version" || field.matches("input:not([type=hidden]), textarea, select"));

function keepDraft(form) {
  const filled = draftFields(form).filter((field) => field.checked || !["radio", "checkbox"].includes(field.type));
  const values = Object.fromEntries(filled.map((field) => [field.name, field.value]));
  localStorage.setItem(keyOf(form), JSON.stringify({ address: document.querySelector("main").dataset.address, values }));
}

function restoreDraft(form, { values }) {
  for (const field of draftFields(form)) {
    if (["radio", "checkbox"].includes(field.type)) field.checked = values[field.name] === field.value;
    else if (field.name in values) field.value = values[field.name];
  }
  form.closest("details")?.setAttribute("open", "");
  form.querySelectorAll("[data-counted]").forEach(countCharacters);
}

/** A line about a draft, with a link to it unless it is on this page. */
function draftNotice(key, address) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const [notice, text] = [make("p", { className: "banner advice draft" }), make("span")];
  if (address) text.append("You have an unsaved draft: ", make("a", { href: address, textContent: key.slice(ownPrefix().length) }));
  else text.append("This is your unsaved draft.");
  const discard = make("button", { type: "button", className: "quiet", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    localStorage.removeItem(key);
    if (address) notice.remove();
    else location.reload();
  });
  notice.append(text, discard);
  return notice;
}

on("input", "form[data-draft]", keepDraft);
on("submit", "form[method=post]", (form) => sessionStorage.setItem("sent", form.dataset.draft ? keyOf(form) : ""));
on("click", "[data-discard]", (link) => localStorage.removeItem(keyOf(link.closest("form"))));
on("submit", "[data-logout]", () => draftKeys(ownPrefix()).forEach((key) => localStorage.removeItem(key)));

document.addEventListener("DOMContentLoaded", () => {
  const sent = sessionStorage.getItem("sent");
  sessionStorage.removeItem("sent");
  const onLoginPage = document.querySelector("[data-drafts-kept]");
  if (onLoginPage) return void (onLoginPage.hidden = draftKeys(DRAFT).length === 0);
  if (sent && document.querySelector(".toast")) localStorage.removeItem(sent);

  const forms = [...document.querySelectorAll("form[data-draft]")];
  for (const key of draftKeys(ownPrefix())) {
    const form = forms.find((form) => keyOf(form) === key);
    // After a refusal the server has filled the form in, and knows best which version it now answers.
    if (form && key === sent) {
      keepDraft(form);
      continue;
    }
    const draft = JSON.parse(localStorage.getItem(key));
    if (form) {
      restoreDraft(form, draft);
      // It may have come along to another scope.
      keepDraft(form);
    }
    document.querySelector("main").prepend(draftNotice(key, form ? null : draft.address));
  }
});
