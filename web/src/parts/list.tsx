// A table of records, whose columns the console chooses.
import { ArrowDown, ArrowUp } from "lucide-preact";
import type { ComponentChildren } from "preact";

export interface Field<Row> {
  title: string;
  show: (row: Row) => ComponentChildren;
  look?: "number" | "prose" | "mono";
  /** Where its heading leads, and how the rows are sorted by it now. */
  sort?: { href: string; order?: "ascending" | "descending" };
}

function Heading<Row>({ field: { title, look, sort } }: { field: Field<Row> }) {
  const Arrow = sort?.order === "ascending" ? ArrowUp : ArrowDown;
  return (
    <th scope="col" class={look === "number" ? look : undefined} aria-sort={sort?.order}>
      {sort ? (
        <a href={sort.href}>
          {title}
          {sort.order && <Arrow size={13} />}
        </a>
      ) : (
        title
      )}
    </th>
  );
}

export function List<Row>({ label, fields, rows }: { label: string; fields: Field<Row>[]; rows: Row[] }) {
  return (
    <div class="scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {fields.map((field) => (
              <Heading key={field.title} field={field} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={at}>
              {fields.map(({ title, show, look }) => (
                <td key={title} class={look}>
                  {show(row) ?? <span class="faint">–</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
