import { Waypoints } from "lucide-preact";
import { useRecords } from "../../api/load";
import { showName, sqlName } from "../../lib/names";
import { go, link, type Options } from "../../lib/route";
import { Card } from "../../parts/card";
import { Choice } from "../../parts/choice";
import { List, type Field } from "../../parts/list";
import { Badge, Moment } from "../../parts/marks";
import { Empty, Loaded, Notice } from "../../parts/states";
import type { Table } from "./description";
import { LineageGraph } from "./lineage_graph";
import type { Reached } from "./lineage_layout";

interface Row extends Reached {
  depth: string;
  statement: string | null;
  user_name: string | null;
  recorded_at: string | null;
}

const MAX_THINGS = 150;
const DIRECTIONS = [
  { value: "", text: "Both ways" },
  { value: "upstream", text: "Upstream" },
  { value: "downstream", text: "Downstream" },
];

function Statement({ text }: { text: string }) {
  return (
    <details class="statement">
      <summary>{text.replace(/\s+/g, " ").slice(0, 32)}…</summary>
      <pre>{text}</pre>
    </details>
  );
}

const FIELDS: Field<Row>[] = [
  { title: "Name", look: "prose", show: ({ name }) => <strong>{name}</strong> },
  { title: "Type", show: ({ type }) => <Badge>{type}</Badge> },
  { title: "Steps away", show: ({ direction, depth }) => `${depth} ${direction}` },
  { title: "Statement", look: "mono", show: ({ statement }) => statement && <Statement text={statement} /> },
  { title: "User", show: (row) => row.user_name },
  { title: "Recorded", show: ({ recorded_at }) => recorded_at && <Moment at={recorded_at} /> },
];

export function Lineage({ table, options }: { table: Table; options: Options }) {
  const { column = "" } = options;
  const direction = DIRECTIONS.find(({ value }) => value === options.direction)?.value ?? "";
  const name = column ? [...table.name, column] : table.name;
  const load = useRecords<Row>(
    `SELECT * REPLACE (to_json(via) AS via)
     FROM (SHOW LINEAGE ${direction} OF ${sqlName(name)}) ORDER BY depth, direction DESC, name LIMIT ${MAX_THINGS}`,
  );
  const change = (changed: Options) => go(link("table", { ...options, ...changed }), "replaceState");
  const columns = [
    { value: "", text: "The whole table" },
    ...table.columns.map(({ name }) => ({ value: name, text: name })),
  ];
  const tools = (
    <>
      <Choice label="Of" options={columns} value={column} choose={(value) => change({ column: value })} />
      <Choice
        label="Direction"
        options={DIRECTIONS}
        value={direction}
        choose={(value) => change({ direction: value })}
      />
    </>
  );
  const subject = {
    name: showName(name),
    type: table.isView ? "view" : "table",
    column_name: column || null,
    url: null,
  };
  return (
    <>
      <Card title="Lineage" tools={tools}>
        <Loaded from={load}>
          {(rows) =>
            rows.length > 0 ? (
              <>
                {rows.length === MAX_THINGS && (
                  <Notice>{`Only the nearest ${MAX_THINGS} are drawn. SHOW LINEAGE lists them all.`}</Notice>
                )}
                <LineageGraph subject={subject} reached={rows} />
              </>
            ) : (
              <Empty icon={Waypoints} title="No lineage">
                Nothing that you may see is known to feed it or to read it.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {load.value?.[0] && (
        <Card title="What it touches">
          <List label="What it touches" fields={FIELDS} rows={load.value} />
        </Card>
      )}
    </>
  );
}
