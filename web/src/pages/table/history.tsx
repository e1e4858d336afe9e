import { GitBranch } from "lucide-preact";
import { useRecords, useSteady } from "../../api/load";
import { count } from "../../lib/format";
import { showName, sqlName } from "../../lib/names";
import { go, link, pageNumber, type Options } from "../../lib/route";
import { Card } from "../../parts/card";
import { List, type Field } from "../../parts/list";
import { Badge, Moment } from "../../parts/marks";
import { Pager } from "../../parts/pager";
import { Empty, Loaded } from "../../parts/states";
import type { Table } from "./description";

interface Version {
  version: string;
  timestamp: string;
  operation: string | null;
  metrics: string | null;
  total: string;
}

interface Ref {
  name: string;
  type: string;
  snapshot_id: string;
}

const PAGE_SIZE = 50;
// Each format has its own words for what a commit did. The first that a commit has is shown.
const METRICS: [label: string, keys: string[]][] = [
  ["Rows added", ["added-records", "numTargetRowsInserted", "numOutputRows"]],
  ["Rows updated", ["numTargetRowsUpdated", "numUpdatedRows"]],
  ["Rows removed", ["deleted-records", "numTargetRowsDeleted", "numDeletedRows", "added-position-deletes"]],
  ["Files added", ["added-data-files", "numTargetFilesAdded", "numAddedFiles", "numRestoredFiles", "numFiles"]],
  ["Files removed", ["deleted-data-files", "numTargetFilesRemoved", "numRemovedFiles"]],
];

function metric(version: Version, keys: string[]): string | undefined {
  const metrics = JSON.parse(version.metrics ?? "{}") as Record<string, string | undefined>;
  const value = keys.map((key) => metrics[key]).find((text) => /^\d+$/.test(text ?? ""));
  return value && count(value);
}

function sampleLink(table: Table, when: Options, text: string) {
  return <a href={link("table", { name: showName(table.name), tab: "sample", ...when })}>{text}</a>;
}

function Versions({ table, options }: { table: Table; options: Options }) {
  const page = pageNumber(options);
  const load = useRecords<Version>(
    `SELECT version, timestamp, operation, to_json(operationMetrics) AS metrics, count(*) OVER () AS total
     FROM (DESCRIBE HISTORY ${sqlName(table.name)})
     ORDER BY timestamp DESC, version DESC LIMIT ${PAGE_SIZE} OFFSET ${page * PAGE_SIZE}`,
  );
  const versions = useSteady(load);
  const amounts = METRICS.map(([title, keys]): Field<Version> => ({
    title,
    look: "number",
    show: (row) => metric(row, keys),
  }));
  const fields: Field<Version>[] = [
    { title: "Version", look: "mono", show: ({ version }) => sampleLink(table, { version }, version) },
    { title: "Committed", show: ({ timestamp }) => <Moment at={timestamp} /> },
    { title: "Operation", show: ({ operation }) => operation && <Badge>{operation.toLowerCase()}</Badge> },
    ...amounts.filter(({ show }) => versions.value?.some((row) => show(row) !== undefined)),
  ];
  const turnTo = (next: number) => go(link("table", { ...options, page: String(next) }));
  return (
    <Card title="Versions">
      <Loaded from={versions}>
        {(rows) =>
          rows[0] ? (
            <>
              <List label="Versions" fields={fields} rows={rows} />
              <Pager page={page} size={PAGE_SIZE} total={Number(rows[0].total)} turnTo={turnTo} />
            </>
          ) : (
            <Empty title="No versions" />
          )
        }
      </Loaded>
    </Card>
  );
}

function Branches({ table }: { table: Table }) {
  const refs = useRecords<Ref>(`SELECT name, type, snapshot_id FROM ${sqlName(table.name)}.refs ORDER BY type, name`);
  const fields: Field<Ref>[] = [
    { title: "Name", show: ({ name }) => sampleLink(table, { ref: name }, name) },
    { title: "Type", show: ({ type }) => <Badge>{type.toLowerCase()}</Badge> },
    { title: "Version", look: "mono", show: (row) => row.snapshot_id },
  ];
  return (
    <Card title="Branches and tags">
      {refs.failure?.fault.kind === "unsupported" ? (
        <Empty icon={GitBranch} title="This table's format has no branches or tags" />
      ) : (
        <Loaded from={refs}>
          {(rows) =>
            rows.length > 0 ? (
              <List label="Branches and tags" fields={fields} rows={rows} />
            ) : (
              <Empty icon={GitBranch} title="No branches or tags" />
            )
          }
        </Loaded>
      )}
    </Card>
  );
}

export function History({ table, options }: { table: Table; options: Options }) {
  return (
    <>
      <Versions table={table} options={options} />
      <Branches table={table} />
    </>
  );
}
