// Single keys, which the dialog in frame.html lists.
const byId = (id) => document.getElementById(id);
const type = (input) => {
  input?.focus();
  input?.select();
};

const actions = new Map([
  ["/", () => type(byId("search"))],
  ["f", () => type(byId("q"))],
  ["p", () => byId("live").click()],
  ["t", () => byId("theme").click()],
  ["?", () => byId("help").showModal()],
]);
for (const tab of document.querySelectorAll("[data-shortcut]")) actions.set(tab.dataset.shortcut, () => tab.click());

addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape" && !event.target.value) event.target.blur();
  } else if (actions.has(event.key) && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    actions.get(event.key)();
  }
});

byId("keys").addEventListener("click", actions.get("?"));
