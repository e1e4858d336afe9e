// Amounts for people. Whole numbers come as text, and are shown exactly.

type Whole = string | number;

export function count(value: Whole): string {
  return BigInt(value).toLocaleString("en");
}

export function counted(value: Whole, noun: string): string {
  return `${count(value)} ${noun}${String(value) === "1" ? "" : "s"}`;
}

export function bytes(value: Whole): string {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(value), 1)) / 10), units.length - 1);
  return `${(Number(value) / 1024 ** power).toLocaleString("en", { maximumFractionDigits: 1 })} ${units[power] ?? ""}`;
}

export function duration(value: Whole): string {
  const ms = Math.round(Number(value));
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** In the browser's zone. The server spells an instant as 2026-02-01 09:30:00.25+00. */
export function moment(instant: string): string {
  const date = new Date(instant.replace(" ", "T").replace(/\+00$/, "Z"));
  return Number.isNaN(date.getTime()) ? instant : MOMENT.format(date);
}

/** Unless it starts with a name, such as gold.revenue. */
export function capitalized(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*(:? |$))/, (first) => first.toUpperCase());
}
