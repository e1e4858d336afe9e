import type { Load } from "../../api/load";
import { Card, Code, Facts, type Fact } from "../../parts/card";
import { List, type Field } from "../../parts/list";
import { Badge } from "../../parts/marks";
import { Notice } from "../../parts/states";
import type { Table, TableColumn, Tag } from "./description";

// The page's heading has these, or a card of their own.
const SHOWN_ELSEWHERE = new Set(["Name", "Type", "Provider", "Owner", "Comment", "View Text"]);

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

export function Schema({ table: { columns, details }, tags }: { table: Table; tags: Load<Tag[]> }) {
  const fields: Field<TableColumn>[] = [
    { title: "Name", show: ({ name }) => <strong>{name}</strong> },
    { title: "Type", look: "mono", show: ({ type, nullable }) => [type, nullable === "false" && " NOT NULL"] },
    { title: "Comment", look: "prose", show: ({ comment }) => comment },
    { title: "Tags", show: ({ name }) => <Tags all={tags.value} column={name} /> },
  ];
  const facts = [...details]
    .filter(([label, text]) => !SHOWN_ELSEWHERE.has(label) && text !== "[]")
    .map(([label, text]): Fact => [label, <code key={label}>{text}</code>]);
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
        <Facts look="details" facts={facts} />
      </Card>
    </>
  );
}
