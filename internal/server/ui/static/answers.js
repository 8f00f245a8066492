// Keeps an answer in Review with the draft that was shown. From an answer until the next draft is there,
// no key or click answers again, and what is typed becomes the reason for that answer.

let isWaiting = false;
let typed = "";
let typedAt = 0;

const lastReason = () => document.querySelector('#last [name="why"]');

function startReason(text) {
  const field = lastReason();
  typed = "";
  if (!field) return;
  field.focus();
  field.value = `${field.value} ${text}`.trimStart();
}

// Calls send, unless an answer is on its way. send returns the reason for a refusal, or "".
export async function answer(send) {
  if (isWaiting) return "";
  const reason = document.querySelector('#question [name="why"]');
  const sent = reason?.value ?? "";
  [isWaiting, typed] = [true, ""];
  document.getElementById("last")?.setAttribute("inert", "");
  const refusal = await send().finally(() => (isWaiting = false));
  document.getElementById("last")?.removeAttribute("inert");
  if (refusal) {
    if (reason && /[^ynsu]/i.test(typed)) reason.value += typed.replace(/^[wr]/i, "").trimEnd();
    typed = "";
  } else if (reason && !reason.isConnected && reason.value !== sent && lastReason()) {
    lastReason().value = "";
    startReason(reason.value);
  } else if (/[^ynsu]/i.test(typed)) {
    const isEnded = typed.endsWith("\n");
    startReason(typed.replace(/^[wr]/i, "").trimStart().replace(/\n$/, ""));
    if (isEnded) lastReason()?.blur();
  }
  return refusal;
}

// Reports whether a key outside any field was taken as a part of a reason.
export function takesKey(key, isShortcut) {
  if (isWaiting) {
    if (key === "Backspace") typed = typed.slice(0, -1);
    else if (key === "Enter") typed += typed && "\n";
    else if (key.length === 1 && !typed.endsWith("\n")) typed += key;
    typedAt = Date.now();
    return key.length === 1 || key === "Enter";
  }
  // A word may start with the letters of shortcuts, as "sure" does, and go on once the next draft is there.
  const start = Date.now() - typedAt < 600 ? typed : "";
  typed = "";
  if (!lastReason() || !/^\p{L}$/u.test(key) || (isShortcut && !start)) return false;
  startReason(start + key);
  return true;
}
