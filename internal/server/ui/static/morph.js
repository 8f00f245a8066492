// Makes the page look like a newer copy of itself by changing only what differs, so that focus,
// selection, typed text and open sections stay as they are.

const keyOf = (node) => (node instanceof Element ? `${node.id}|${node.dataset.id ?? ""}` : "|");
const isLike = (a, b) => a.nodeName === b.nodeName && keyOf(a) === keyOf(b);

// Elements that match `keep` are left alone.
export function morph(old, fresh, keep) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (keep && old.matches(keep)) return;
  const belongsToReader = (name) => name === "open" && old.localName === "details";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !belongsToReader(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value || belongsToReader(name)) continue;
    old.setAttribute(name, value);
    if (name === "value" && old.localName === "input" && old !== document.activeElement) old.value = value;
  }
  if (old.localName !== "textarea") morphChildren(old, fresh, keep);
}

// It never moves a node, since a node that is moved loses its focus.
function morphChildren(old, fresh, keep) {
  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  const present = [...old.childNodes];
  const staying = present.filter((node) => keys.has(keyOf(node)));
  const used = new Set();
  let next = 0;
  let last = null;
  for (const node of wanted) {
    const at = findLike(staying, next, node);
    if (at >= 0) {
      morph(staying[at], node, keep);
      [last, next] = [staying[at], at + 1];
    } else {
      last ? last.after(node) : old.prepend(node);
      last = node;
    }
    used.add(last);
  }
  for (const node of present) if (!used.has(node)) node.remove();
}

// A node without a key may not take the place of one that lies past a node with a key.
function findLike(nodes, from, node) {
  const hasKey = keyOf(node) !== "|";
  for (let at = from; at < nodes.length; at++) {
    if (isLike(nodes[at], node)) return at;
    if (!hasKey && (keyOf(nodes[at]) !== "|" || node.nodeType === Node.TEXT_NODE)) break;
  }
  return -1;
}
