// The rows of any query, a page at a time.
import { useState } from "preact/hooks";
import type { Answer, Cell } from "../api/client";
import { Code } from "./card";
import { Dialog } from "./dialog";
import { Pager } from "./pager";

const MAX_PAGE_ROWS = 100;
const MAX_PAGE_CELLS = 10_000;
const MAX_CELL_LENGTH = 80;

function Value({ cell, open }: { cell: Cell; open: (text: string) => void }) {
  if (cell === null) return <span class="null">NULL</span>;
  if (cell.length <= MAX_CELL_LENGTH && !cell.includes("\n")) return <>{cell}</>;
  return (
    <button class="inline" title="Show the whole value" onClick={() => open(cell)}>
      {cell.slice(0, MAX_CELL_LENGTH).split("\n")[0]}…
    </button>
  );
}

export function Grid({ label, answer: { columns, rows } }: { label: string; answer: Answer }) {
  const [page, setPage] = useState(0);
  const [opened, setOpened] = useState<{ column: string; text: string } | null>(null);
  const size = Math.min(MAX_PAGE_ROWS, Math.ceil(MAX_PAGE_CELLS / columns.length));
  return (
    <>
      <div class="scroll grid" tabIndex={0} role="group" aria-label={label}>
        <table>
          <thead>
            <tr>
              {columns.map(({ name, type, numeric }, at) => (
                <th key={at} scope="col" class={numeric ? "number" : undefined}>
                  {name}
                  <small title={type}>{type}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(page * size, (page + 1) * size).map((row, line) => (
              <tr key={line}>
                {columns.map(({ name, numeric }, at) => (
                  <td key={at} class={numeric ? "number" : undefined}>
                    <Value cell={row[at] ?? null} open={(text) => setOpened({ column: name, text })} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager page={page} size={size} total={rows.length} turnTo={setPage} />
      {opened && (
        <Dialog title={opened.column} close={() => setOpened(null)}>
          <Code label="The whole value" text={opened.text} />
        </Dialog>
      )}
    </>
  );
}
