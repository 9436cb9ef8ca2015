// Filters, searches and turns pages in place, and keeps the address true so that it can be bookmarked.
import { refresh } from "./live.js";

const typingPauseMs = 120;
let typing;

function go(address, { replace }) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  return refresh();
}

function submit(form) {
  clearTimeout(typing);
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return go(address, { replace: address.pathname === location.pathname });
}

addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(submit, typingPauseMs, target.form);
});

// Enter in the search box opens the first result.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  await submit(form);
  if (form.role === "search") document.querySelector("#results a")?.click();
});

addEventListener("click", (event) => {
  const link = event.target.closest(".choices a[href], .pager a[href], a.narrowed");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href, { replace: false });
});

addEventListener("popstate", refresh);
