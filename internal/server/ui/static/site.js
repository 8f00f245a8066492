// What the pages do with scripts. Each part is asked for by a data- attribute in the templates.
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

const fieldsOf = (form, submitter) => new URLSearchParams(new FormData(form, submitter));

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
    sending.set(form, (sending.get(form) ?? Promise.resolve()).then(post));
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
  const lint = async () => {
    await sending.get(form);
    updateForm(form, { method: "POST", body: new URLSearchParams([...fieldsOf(form), ["action", "lint"]]) });
  };
  typingTimer = setTimeout("lints" in form.dataset ? lint : () => send(form), target.localName === "select" ? 0 : 300);
});

const submitDefault = (form) => form.requestSubmit(form.querySelector("[data-default]"));

// data-saves keeps a reason when its field is left. data-most-bytes refuses a file before it is sent.
document.addEventListener("change", ({ target }) => {
  if ("saves" in target.dataset) submitDefault(target.form);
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
  if (button) copy(button.closest("[data-copyable]").querySelector("[data-text]"));
  const link = event.target.closest("a[data-inline]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    say(await visit(link.href), true);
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
  } else if (!hasModifier && !event.altKey && !event.repeat && !target.matches("input, textarea, select")) {
    const control = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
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
