// Times in the reader's zone.

import { store } from "./store";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const UNITS = [
  [365 * DAY, "year", "y"],
  [30 * DAY, "month", "mo"],
  [DAY, "day", "d"],
  [HOUR, "hour", "h"],
  [MINUTE, "minute", "m"],
] as const;

/** Ticks, so that "just now" grows old. */
export const clock = store(0);
setInterval(() => clock.set(clock.get() + 1), MINUTE / 2);

function age(time: string) {
  const elapsed = Date.now() - Date.parse(time);
  const [length, name, letter] = UNITS.find(([length]) => elapsed >= length) ?? [];
  return length && { number: Math.floor(elapsed / length), name, letter };
}

export function ago(time: string): string {
  const it = age(time);
  return it ? `${it.number} ${it.name}${it.number === 1 ? "" : "s"} ago` : "just now";
}

export function briefAge(time: string): string {
  const it = age(time);
  return it ? `${it.number}${it.letter}` : "now";
}

function formatter(options: Intl.DateTimeFormatOptions) {
  let format: Intl.DateTimeFormat | undefined;
  // A commit can have any date at all.
  return (time: string) =>
    Number.isNaN(Date.parse(time)) ? time : (format ??= new Intl.DateTimeFormat([], options)).format(new Date(time));
}

export const moment = formatter({ dateStyle: "medium", timeStyle: "short" });
export const timeOfDay = formatter({ timeStyle: "short" });
const date = formatter({ dateStyle: "full" });

export function day(time: string): string {
  const [today, yesterday] = [new Date(), new Date()];
  yesterday.setDate(today.getDate() - 1);
  const is = (other: Date) => other.toDateString() === new Date(time).toDateString();
  return is(today) ? "Today" : is(yesterday) ? "Yesterday" : date(time);
}
