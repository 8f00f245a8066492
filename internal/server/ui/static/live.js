// Keeps the page up to date. It asks now and then, and holds no connection open: a browser allows
// a site only six, and a request that failed is simply made again.
import { morph } from "./morph.js";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
// An answer is shown only if nothing has been asked for since.
let turn = 0;
let asking = 0;
let timer;
let shownText;

async function load(url, options = {}) {
  const response = await fetch(url, options);
  const text = await response.text();
  return { response, text, page: new DOMParser().parseFromString(text, "text/html") };
}

function show(page, keep) {
  const focused = document.activeElement;
  morph(main, page.querySelector("main"), keep);
  document.title = page.title;
  if (!focused.isConnected && focused.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

export async function refresh() {
  clearTimeout(timer);
  const mine = turn;
  try {
    if (asking) return;
    const options = { headers: { "Hone-Refresh": "1" }, signal: AbortSignal.timeout(15000) };
    const { response, text, page } = await load(main.dataset.address || location.href, options);
    offline.hidden = response.status < 500;
    if (response.ok && mine === turn && text !== shownText) {
      shownText = text;
      show(page, "[data-keep]");
    }
  } catch {
    offline.hidden = false;
  } finally {
    schedule();
  }
}

export function schedule() {
  clearTimeout(timer);
  const wait = Number(main.dataset.refresh) || (offline.hidden ? 0 : 3000);
  if (wait) timer = setTimeout(refresh, document.hidden ? 5 * wait : wait);
}

// Shows what a request leads to in place of the page. With `stay`, it refreshes this page instead.
// It returns the server's reason for a refusal, or "".
export async function visit(url, options, { stay = false } = {}) {
  const mine = ++turn;
  asking++;
  try {
    const { response, page } = await load(url, options);
    offline.hidden = true;
    if (!response.ok) return page.querySelector("[data-error]")?.textContent ?? `The server answered ${response.status}.`;
    if (stay || mine !== turn) return "";
    if (new URL(response.url).pathname !== location.pathname) {
      location.assign(response.url);
    } else {
      shownText = undefined;
      show(page);
      history.replaceState(null, "", main.dataset.address || response.url);
    }
    return "";
  } catch {
    return "The server cannot be reached, so nothing was done. Try again.";
  } finally {
    asking--;
    stay ? await refresh() : schedule();
  }
}

// Shows only the form of what a request leads to, if nothing else has been asked for since.
let formTurn = 0;
export async function updateForm(form, options) {
  const [mine, myForm] = [turn, ++formTurn];
  const { page } = await load(form.getAttribute("action"), options).catch(() => ({}));
  const fresh = page?.getElementById(form.id);
  if (fresh && mine === turn && myForm === formTurn) morph(form, fresh);
}

const catchUp = () => (Number(main.dataset.refresh) || !offline.hidden) && !document.hidden && refresh();
addEventListener("online", catchUp);
document.addEventListener("visibilitychange", catchUp);
