// What every panel of a table's page starts from.
import { records } from "../../api/client";
import { sqlName, type Name } from "../../lib/names";

export interface TableColumn {
  name: string;
  type: string | null;
  nullable: string | null;
  comment: string | null;
}

export interface Table {
  name: Name;
  isView: boolean;
  columns: TableColumn[];
  /** Those of DESCRIBE EXTENDED, such as Owner and Location. */
  details: Map<string, string>;
}

export interface Tag {
  column_name: string | null;
  name: string;
  value: string | null;
}

/** As one value, since a table may have more columns than an answer has rows. */
export async function describe(name: Name, stop: AbortSignal): Promise<Table> {
  const [all] = await records<{ json: string }>(
    `SELECT to_json(list({name: name, type: type, nullable: nullable::STRING, comment: comment})) AS json
     FROM (DESCRIBE EXTENDED ${sqlName(name)})`,
    stop,
  );
  const rows = JSON.parse(all?.json ?? "[]") as TableColumn[];
  const facts = rows.filter((row) => row.nullable === null);
  const details = new Map(facts.flatMap((row) => (row.type === null ? [] : [[row.name, row.type] as const])));
  return { name, isView: details.has("View Text"), columns: rows.filter((row) => row.nullable !== null), details };
}
