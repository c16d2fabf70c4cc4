// Times are Unix seconds, and are shown in the browser's zone.

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

const format = (options) => {
  let formatter;
  return (time) => (formatter ??= new Intl.DateTimeFormat([], options)).format(1000 * time);
};
export const clock = format({ timeStyle: "short" });
export const hour = format({ hour: "numeric" });
export const exactly = format({ timeStyle: "medium" });
export const weekday = format({ weekday: "short", day: "numeric" });
export const date = format({ weekday: "short", day: "numeric", month: "short" });

let known = { time: Date.now() / 1000, at: Date.now() };

/** The sensor's time. It runs on while nothing answers, so that a gap grows. */
export const now = () => known.time + (Date.now() - known.at) / 1000;
export const setClock = (time) => (known = { time, at: Date.now() });

/** By the calendar, so it is right on days of 23 and 25 hours. */
export function midnight(time, days = 0, hour = 0) {
  const day = new Date(1000 * time);
  return new Date(day.getFullYear(), day.getMonth(), day.getDate() + days, hour) / 1000;
}

export const dated = (time, told) => (midnight(time) === midnight(now()) ? told(time) : `${date(time)}, ${told(time)}`);

export function duration(seconds) {
  if (seconds >= 2 * DAY) return `${+(seconds / DAY).toFixed(1)} days`;
  if (seconds >= 2 * HOUR) return `${+(seconds / HOUR).toFixed(1)} h`;
  return seconds >= 2 * MINUTE ? `${Math.round(seconds / MINUTE)} min` : `${Math.round(seconds)} s`;
}
