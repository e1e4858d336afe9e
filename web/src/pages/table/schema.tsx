import { useRecords, type Load } from "../../api/load";
import { sqlName } from "../../lib/names";
import { Card, Code, Facts } from "../../parts/card";
import { List, type Field } from "../../parts/list";
import { Badge } from "../../parts/marks";
import { Loaded, Notice } from "../../parts/states";
import type { Table, TableColumn, Tag } from "./description";

// The page's heading has these, or a card of their own.
const SHOWN_ELSEWHERE = new Set(["Name", "Type", "Provider", "Owner", "Comment", "View Text", "Table Properties"]);

/** Those of a column, or with null the table's own. */
export function Tags({ all = [], column }: { all?: Tag[]; column: string | null }) {
  return (
    <span class="badges">
      {all
        .filter((tag) => tag.column_name === column)
        .map(({ name, value }) => (
          <Badge key={name}>{value ? `${name}: ${value}` : name}</Badge>
        ))}
    </span>
  );
}

function Details({ pairs }: { pairs: [string, string][] }) {
  return <Facts look="details" facts={pairs.map(([label, text]) => [label, <code key={label}>{text}</code>])} />;
}

function Properties({ table }: { table: Table }) {
  const properties = useRecords<{ name: string; value: string }>(`SHOW TBLPROPERTIES ${sqlName(table.name)}`);
  if (properties.value?.length === 0) return null;
  return (
    <Card title="Properties">
      <Loaded from={properties}>{(rows) => <Details pairs={rows.map(({ name, value }) => [name, value])} />}</Loaded>
    </Card>
  );
}

export function Schema({ table, tags }: { table: Table; tags: Load<Tag[]> }) {
  const { columns, details } = table;
  const fields: Field<TableColumn>[] = [
    { title: "Name", show: ({ name }) => <strong>{name}</strong> },
    { title: "Type", look: "mono", show: ({ type, nullable }) => [type, nullable === "false" && " NOT NULL"] },
    { title: "Comment", look: "prose", show: ({ comment }) => comment ?? "" },
    { title: "Tags", show: ({ name }) => <Tags all={tags.value} column={name} /> },
  ];
  const query = details.get("View Text");
  return (
    <>
      <Card title="Columns">
        {tags.failure && <Notice>The tags cannot be shown: {tags.failure.message}</Notice>}
        <List label="Columns" fields={fields} rows={columns} />
      </Card>
      {query && (
        <Card title="Definition">
          <Code label="The view's query" text={query} />
        </Card>
      )}
      <Card title="Details">
        <Details pairs={[...details].filter(([label]) => !SHOWN_ELSEWHERE.has(label))} />
      </Card>
      <Properties table={table} />
    </>
  );
}
