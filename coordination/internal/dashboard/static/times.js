// Shows times in the reader's zone. The server writes them in UTC.
const format = (options) => new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;
const clock = { hour: "2-digit", minute: "2-digit" };
const date = { month: "short", day: "numeric" };

const today = format({ ...clock, second: "2-digit" });
const thisYear = format({ ...date, ...clock });
const anyYear = format({ ...date, ...clock, year: "numeric" });
const hourTick = format(clock);
const dayTick = format(date);

export function spell(time) {
  const now = new Date();
  if (time.toDateString() === now.toDateString()) return today(time);
  return time.getFullYear() === now.getFullYear() ? thisYear(time) : anyYear(time);
}

export function localise(root) {
  for (const element of root.querySelectorAll("time[datetime]")) {
    element.textContent = spell(new Date(element.dateTime));
    element.title = element.dateTime;
  }
  for (const tick of root.querySelectorAll("[data-tick]")) {
    const time = new Date(tick.dataset.tick);
    const midnight = time.getHours() === 0 && time.getMinutes() === 0;
    tick.textContent = "days" in tick.dataset || midnight ? dayTick(time) : hourTick(time);
  }
}
