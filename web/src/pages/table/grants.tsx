import { ShieldCheck, Users } from "lucide-preact";
import { useRecords } from "../../api/load";
import { count } from "../../lib/format";
import { schemaOf, sqlName } from "../../lib/names";
import { Card } from "../../parts/card";
import { List, type Field } from "../../parts/list";
import { Badge } from "../../parts/marks";
import { Empty, Loaded, Notice } from "../../parts/states";
import type { Table } from "./description";

interface Grant {
  grantee: string;
  privilege: string;
  type: string;
  name: string;
  column_name: string | null;
  total: string;
}

interface Policy {
  type: string;
  function_name: string;
  columns: string;
}

const MAX_GRANTS = 1000;

const GRANT_FIELDS: Field<Grant>[] = [
  { title: "User or role", show: ({ grantee }) => <strong>{grantee}</strong> },
  { title: "Privilege", show: ({ privilege }) => <Badge tone="accent">{privilege}</Badge> },
  { title: "On", show: ({ type, name, column_name }) => (column_name ? `column ${column_name}` : `${type} ${name}`) },
];

const POLICY_FIELDS: Field<Policy>[] = [
  { title: "Type", show: ({ type }) => <Badge>{type}</Badge> },
  { title: "Columns", show: ({ columns }) => columns },
  { title: "Function", look: "mono", show: (row) => row.function_name },
];

function Policies({ table }: { table: Table }) {
  const policies = useRecords<Policy>(
    `SELECT type, function_name, array_to_string(p.columns, ', ') AS columns
     FROM (SHOW POLICIES ON TABLE ${sqlName(table.name)}) AS p`,
  );
  return (
    <Card title="Masks and row filters">
      <Loaded from={policies}>
        {(rows) =>
          rows.length > 0 ? (
            <List label="Policies" fields={POLICY_FIELDS} rows={rows} />
          ) : (
            <Empty icon={ShieldCheck} title="No masks or row filters" />
          )
        }
      </Loaded>
    </Card>
  );
}

export function Grants({ table }: { table: Table }) {
  const holders = [`TABLE ${sqlName(table.name)}`, `SCHEMA ${sqlName([schemaOf(table.name)])}`, "CATALOG lochan"];
  const all = holders.map((on, level) => `SELECT *, ${level} AS level FROM (SHOW GRANTS ON ${on})`).join(" UNION ALL ");
  const grants = useRecords<Grant>(
    `SELECT *, count(*) OVER () AS total FROM (${all}) ORDER BY level, grantee LIMIT ${MAX_GRANTS}`,
  );
  return (
    <>
      <Card title="Grants" tools="Owners and admins see all, and others their own">
        <Loaded from={grants}>
          {(rows) =>
            rows[0] ? (
              <>
                {Number(rows[0].total) > rows.length && (
                  <Notice>{`These are the first ${count(rows.length)} of ${count(rows[0].total)}.`}</Notice>
                )}
                <List label="Grants" fields={GRANT_FIELDS} rows={rows} />
              </>
            ) : (
              <Empty icon={Users} title="No grants">
                Only its owner and admins can use it.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {!table.isView && <Policies table={table} />}
    </>
  );
}
