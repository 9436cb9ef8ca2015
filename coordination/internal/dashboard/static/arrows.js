// Moves among the links of a map or a list with the arrow keys, so that Tab need not stop at each.
const centre = (element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + Math.min(width, height) / 2, y: top + height / 2 };
};

// nearest finds the link in the next line up or down that is most nearly in the same column.
function nearest(links, from, direction) {
  const leastStep = 6;
  const here = centre(from);
  let best, least = Infinity;
  for (const link of links) {
    const { x, y } = centre(link);
    const ahead = (y - here.y) * direction;
    const distance = ahead + Math.abs(x - here.x) * 2;
    if (ahead > leastStep && distance < least) [best, least] = [link, distance];
  }
  return best;
}

const moves = {
  ArrowLeft: (links, from) => links[links.indexOf(from) - 1],
  ArrowRight: (links, from) => links[links.indexOf(from) + 1],
  ArrowUp: (links, from) => nearest(links, from, -1),
  ArrowDown: (links, from) => nearest(links, from, +1),
  Home: (links) => links[0],
  End: (links) => links.at(-1),
};

function destination({ key, target }) {
  if (target instanceof HTMLInputElement) {
    return key === "ArrowDown" && document.querySelector(":is(#results, #list [data-arrows], .set) a[href]");
  }
  const group = target.closest("[data-arrows]");
  return group && moves[key]?.([...group.querySelectorAll("a[href]")], target);
}

addEventListener("keydown", (event) => {
  const link = !event.altKey && !event.ctrlKey && !event.metaKey && destination(event);
  if (!link) return;
  event.preventDefault();
  link.focus();
});
