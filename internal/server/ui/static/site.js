// What the pages do with scripts. Each part is asked for by a data- attribute in the templates.
import { answer, takesKey } from "./answers.js";
import { refresh, schedule, updateForm, visit } from "./live.js";

document.documentElement.classList.add("scripted");

const toast = document.getElementById("toast");
let toastTimer;
function say(text, isError = false) {
  toast.textContent = text;
  toast.className = isError ? "toast fail" : "toast";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), isError ? 10000 : 2000);
}

// What is folded away under data-counts-if-open is not sent.
function fieldsOf(form, submitter) {
  const fields = new URLSearchParams(new FormData(form, submitter));
  for (const { name } of form.querySelectorAll("[data-counts-if-open]:not([open]) [name]")) {
    if (name !== submitter?.name) fields.delete(name);
  }
  return fields;
}

// data-inline sends a form without leaving the page, and data-once ignores a double click.
const sending = new WeakMap();
const lastSent = new WeakMap();
async function send(form, submitter) {
  const action = form.getAttribute("action").split("#")[0];
  const fields = fieldsOf(form, submitter);
  let refusal;
  if (form.method === "post") {
    const request = `${submitter?.name}=${submitter?.value}`;
    const last = lastSent.get(form);
    if ("once" in form.dataset && last?.request === request && Date.now() - last.at < 1000) return;
    lastSent.set(form, { request, at: Date.now() });
    const post = () => visit(action, { method: "POST", body: fields }, { stay: form.dataset.inline === "stay" });
    const earlier = sending.get(form) ?? Promise.resolve();
    sending.set(form, "answers" in form.dataset ? answer(post) : earlier.then(post));
    if ((refusal = await sending.get(form))) lastSent.delete(form);
  } else {
    refusal = await visit(`${action}?${new URLSearchParams([...fields].filter(([, value]) => value))}`);
  }
  say(refusal || form.dataset.done || "", Boolean(refusal));
  if (!refusal && submitter?.name === "action") document.getElementById("results")?.scrollIntoView({ block: "nearest" });
}

let typingTimer;
document.addEventListener("submit", (event) => {
  const form = event.target;
  clearTimeout(typingTimer);
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if ("inline" in form.dataset) {
    event.preventDefault();
    send(form, event.submitter);
  }
});

// data-instant sends a form as it is filled in, and data-lints has the server look it over.
document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (form) lastSent.delete(form); // After a change, a click is no double click.
  if (!form || !("instant" in form.dataset || "lints" in form.dataset)) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => ("lints" in form.dataset ? lint : send)(form), target.localName === "select" ? 0 : 300);
});

async function lint(form) {
  await sending.get(form);
  await updateForm(form, { method: "POST", body: new URLSearchParams([...fieldsOf(form), ["action", "lint"]]) });
}

// After Back, the browser puts back what was typed, which the server has not seen.
addEventListener("pageshow", ({ persisted }) => {
  const isBack = persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (isBack) setTimeout(() => document.querySelectorAll("form[data-lints]").forEach(lint), 50);
});

// The second click of a double click is for no button, since the page may have changed under it.
let lastClick = {};
document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a[data-inline]");
  if (!control || !event.detail) return;
  const isSecond = event.detail > 1 || (event.timeStamp - lastClick.at < 250 && event.x === lastClick.x && event.y === lastClick.y);
  lastClick = { at: event.timeStamp, x: event.x, y: event.y };
  if (!isSecond) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

const submitDefault = (form) => form.requestSubmit(form.querySelector("[data-default]"));

// data-saves keeps a reason when its field is left, or ended with Enter. A script may have filled it, which is no change.
function save(field) {
  if (!("saves" in field.dataset) || field.value === (field.saved ?? field.defaultValue) || !field.isConnected) return;
  field.saved = field.value;
  submitDefault(field.form);
}
document.addEventListener("focusout", ({ target }) => save(target));

// data-most-bytes refuses a file before it is sent.
document.addEventListener("change", ({ target }) => {
  save(target);
  if (target.dataset.mostBytes) {
    const isTooLarge = target.files[0]?.size > Number(target.dataset.mostBytes);
    target.setCustomValidity(isTooLarge ? "This file is larger than 1 MB. Split it, or run it with hone batch." : "");
    target.reportValidity();
  }
});

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    say("Copied");
  } catch {
    // A page that is not served over HTTPS or from this machine has no clipboard.
    getSelection().selectAllChildren(source);
    say(document.execCommand("copy") ? "Copied" : "The text is selected; copy it with Ctrl+C.");
  }
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (button?.closest("[data-lints]")) await lint(button.closest("[data-lints]"));
  if (button?.isConnected) copy(button.closest("[data-copyable]").querySelector("[data-text]"));
  const link = event.target.closest("a[data-inline]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const go = () => visit(link.href);
    say(await (link.closest("[data-answers]") ? answer(go) : go()), true);
  }
});

// data-key gives a control a key. Enter and Escape leave a field with data-leaves, so that the keys work again.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (key === "Enter" && hasModifier && target.form?.querySelector("[data-default]")) {
    event.preventDefault();
    submitDefault(target.form);
  } else if ((key === "Enter" || key === "Escape") && "leaves" in target.dataset) {
    event.preventDefault();
    target.blur();
  } else if (!hasModifier && !event.altKey && !event.repeat && !target.matches("input, textarea, select:not(#queue select)")) {
    const control = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
    if (takesKey(key, Boolean(control))) return event.preventDefault();
    if (!control) return;
    event.preventDefault();
    control.localName === "input" ? control.focus() : control.click();
  }
});

// A link to a round opens it.
const openTarget = () => document.querySelector("details:target")?.setAttribute("open", "");
addEventListener("hashchange", openTarget);
addEventListener("load", openTarget);

// The server words times in the zone that this cookie names.
const zone = `hone_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
const isZoneKnown = document.cookie.split("; ").includes(zone);
document.cookie = `${zone}; path=/; max-age=31536000; samesite=lax`;
isZoneKnown ? schedule() : refresh();
