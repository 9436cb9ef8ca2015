// Makes an element like another, touching only what differs, so that focus, selection and scroll stay where they are.

// morph reports whether it left some text as it was, because that is selected.
export function morph(element, model) {
  const selection = getSelection();
  const pass = { range: selection.isCollapsed ? null : selection.getRangeAt(0), deferred: false };
  update(element, model, pass);
  return pass.deferred;
}

function update(node, model, pass) {
  if (node.isEqualNode(model)) return;
  if (node.nodeType === Node.ELEMENT_NODE) {
    updateAttributes(node, model);
    updateChildren(node, model, pass);
  } else if (pass.range?.intersectsNode(node)) {
    pass.deferred = true;
  } else {
    node.data = model.data;
  }
}

function updateAttributes(element, model) {
  for (const { name } of [...element.attributes]) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  if (element instanceof HTMLInputElement && element !== document.activeElement) element.value = model.value;
}

// A child is matched by its key, or else with the next of its kind.
const keyOf = (node) => `${node.nodeName} ${node.id || (node.dataset?.key ?? "")}`;

function updateChildren(parent, model, pass) {
  const unmatched = Map.groupBy([...parent.childNodes].reverse(), keyOf);
  const pairs = [...model.childNodes].map((wanted) => [unmatched.get(keyOf(wanted))?.pop(), wanted]);
  for (const gone of [...unmatched.values()].flat()) gone.remove();

  let next = parent.firstChild;
  for (const [match, wanted] of pairs) {
    // A node that is moved loses focus and selection, so others are moved round it.
    while (match && match !== next && isInUse(match, pass)) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (match && match === next) next = next.nextSibling;
    else parent.insertBefore(match ?? wanted, next);
    if (match) update(match, wanted, pass);
  }
}

const isInUse = (node, { range }) => node.contains(document.activeElement) || (node.isConnected && range?.intersectsNode(node));
