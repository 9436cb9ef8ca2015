// Asks for the page again every second while it can be seen, and says how fresh it is.
import { morph } from "./morph.js";
import { localise, spell } from "./times.js";

const everyMs = 1000;
const patienceMs = 10_000;
const behindAfterSeconds = 3;

const light = document.getElementById("live");
const banner = document.getElementById("disconnected");

let shown = { address: "", tag: "", at: new Date() };
let paused = false;
let timer, request;

export async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const slow = setTimeout(() => say("behind", "Waiting"), behindAfterSeconds * 1000);
  try {
    await load(AbortSignal.any([signal, AbortSignal.timeout(patienceMs)]));
  } catch {
    if (signal.aborted) return;
    banner.querySelector("time").textContent = spell(shown.at);
    banner.hidden = false;
    say("lost", "Disconnected");
  } finally {
    clearTimeout(slow);
  }
  if (!paused && !document.hidden) timer = setTimeout(refresh, everyMs);
}

async function load(signal) {
  const address = location.href;
  const headers = shown.address === address && shown.tag ? { "If-None-Match": shown.tag } : {};
  const response = await fetch(address, { headers, signal, cache: "no-store" });
  let tag = response.headers.get("ETag");
  if (response.status !== 304 && show(await response.text())) tag = "";

  const age = Number(response.headers.get("Age"));
  shown = { address, tag, at: new Date(Date.now() - age * 1000) };
  banner.hidden = true;
  if (document.querySelector("#stale, #failure")) say("behind", "Stale");
  else if (age >= behindAfterSeconds) say("behind", `${age} s behind`);
  else say("live", "Live");
}

// show throws for what is not one of our pages, such as a proxy's error. It reports whether some of the page is still to be shown.
function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.getElementById("tabs")) throw new Error("not a page of the dashboard");
  localise(page);
  document.title = page.title;
  return ["tabs", "search", "page"].map((id) => morph(document.getElementById(id), page.getElementById(id))).includes(true);
}

function say(state, text) {
  if (paused) [state, text] = ["paused", "Paused"];
  light.dataset.state = state;
  if (light.textContent !== text) light.firstChild.textContent = text;
}

light.addEventListener("click", () => {
  paused = !paused;
  if (!paused) return refresh();
  clearTimeout(timer);
  request?.abort();
  say();
});

document.addEventListener("visibilitychange", () => {
  if (!paused && !document.hidden) refresh();
});
