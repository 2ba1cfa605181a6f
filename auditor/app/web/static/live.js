// Keeps a page current, or says that it cannot. The pages work without it.
import { patch } from "./patch.js";

const SECOND = 1000;
const SLOW = 5 * SECOND;
const GIVEN_UP = 60 * SECOND;
const STALE_TITLE = "No answer · ";
let timer, isAsking;

function markStale() {
  document.getElementById("stale").hidden = false;
  document.body.classList.add("stale");
  if (!document.title.startsWith(STALE_TITLE)) document.title = STALE_TITLE + document.title;
}

async function update(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(GIVEN_UP) });
  if (response.redirected) return location.assign(response.url); // the session has ended
  if (response.status === 404) return location.assign(address); // renamed or pruned
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || !fresh.getElementById("stale")) return markStale();
  document.title = fresh.title;
  keepingThePlace(() => patch(document.body, fresh.body));
}

// If the control in use goes, Tab goes on from what it stood in.
function keepingThePlace(change) {
  const around = [];
  for (let node = document.activeElement; node; node = node.parentElement) around.push(node);
  change();
  const left = around.find((node) => node.isConnected);
  if (left === around[0]) return;
  left.tabIndex = -1;
  left.focus({ preventScroll: true });
}

async function refresh() {
  const address = document.body.dataset.refresh;
  if (!address || isAsking) return;
  isAsking = true;
  const slow = setTimeout(markStale, SLOW);
  await update(address).catch(markStale);
  clearTimeout(slow);
  isAsking = false;
  schedule();
}

function schedule() {
  const seconds = document.hidden ? 60 : document.querySelector("[data-busy]") ? 2 : 10;
  clearTimeout(timer);
  timer = setTimeout(refresh, seconds * SECOND);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("online", refresh);
schedule();
