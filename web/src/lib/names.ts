// Names and values in SQL. A name from a link is parsed and quoted again, so it can only ever be a name.

/** The parts of `schema.table` or `schema.table.column`. */
export type Name = readonly string[];

const PART = /`((?:[^`]|``)*)`|[^.]+/g;

export function isPlain(part: string): boolean {
  return /^[A-Za-z_]\w*$/.test(part);
}

/** Of a name as the server shows it, with backticks where they are needed. */
export function parseName(shown: string): Name {
  return Array.from(shown.matchAll(PART), ([whole, quoted]) => quoted?.replaceAll("``", "`") ?? whole);
}

export function showName(name: Name): string {
  return name.map((part) => (isPlain(part) ? part : `\`${part.replaceAll("`", "``")}\``)).join(".");
}

export function sqlName(name: Name): string {
  return name.map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function schemaOf(table: Name): string {
  return table.slice(0, -1).join(".") || "default";
}

export function lastPart(name: Name): string {
  return name.at(-1) ?? "";
}
