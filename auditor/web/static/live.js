// Keeps the parts marked data-live current. The pages work without it.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    document.getElementById("stale").hidden = Boolean(response?.ok);
    if (response?.redirected) return location.reload(); // the session has ended
    if (response?.ok) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      document.title = fresh.title;
      const selection = getSelection();
      for (const part of parts) {
        const inUse = part.contains(document.activeElement) || (!selection.isCollapsed && part.contains(selection.anchorNode));
        const replacement = fresh.getElementById(part.id);
        if (replacement && !inUse && replacement.outerHTML !== part.outerHTML) part.replaceWith(replacement);
      }
    }
  }
  schedule();
}

function schedule() {
  const busy = document.querySelector("#run[data-live], progress[aria-label]");
  setTimeout(refresh, busy ? 2000 : 10000);
}

schedule();
