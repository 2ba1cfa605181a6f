// Makes a node like a fresh one, and changes only what differs. So focus, selections and typed text stay where they are.
export function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = fresh.data;
    return;
  }
  patchAttributes(node, fresh);
  patchChildren(node, fresh);
}

function patchAttributes(node, fresh) {
  // What is typed, opened or closed is the reader's. But a split that has failed opens.
  const isNews = fresh.open && node.className !== fresh.className;
  const readers = node.type === "hidden" || isNews ? [] : node.nodeName === "INPUT" ? ["value"] : ["open", "tabindex"];
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (readers.includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

// What can be acted on has an id, so that one thing never turns into another under a finger.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const choice = node.nodeName === "OPTION" ? node.value : node.getAttribute("name");
  return node.getAttribute("id") ?? `${node.nodeName} ${choice}`;
}

function patchChildren(parent, fresh) {
  const spare = new Map();
  for (const child of parent.childNodes) {
    if (child.dataset?.keep !== undefined) continue;
    const key = keyOf(child);
    spare.has(key) ? spare.get(key).push(child) : spare.set(key, [child]);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const old = spare.get(keyOf(child))?.shift();
    if (old) patch(old, child);
    return old ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  arrange(parent, wanted);
}

// A node that is moved loses focus and selection, so the others move around it.
function arrange(parent, wanted) {
  const inUse = getSelection().isCollapsed ? document.activeElement : getSelection().anchorNode;
  let next = parent.firstChild;
  for (const child of wanted) {
    while (next?.dataset?.keep !== undefined) next = next.nextSibling;
    if (child === next || child.contains(inUse)) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}
