// The pages, and a tree of schemas whose tables are loaded when one is opened.
import { ChevronRight, Library, SquareTerminal, Workflow } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useRecords } from "../api/load";
import { count } from "../lib/format";
import { parseName, schemaOf, showName, sqlName } from "../lib/names";
import { link, route } from "../lib/route";
import { useStore } from "../lib/store";
import { TypeIcon } from "../parts/marks";
import { Loaded } from "../parts/states";

const MAX_SCHEMAS = 500;
const MAX_TABLES = 50;

const PAGES = [
  { page: "catalog", title: "Catalog", Icon: Library },
  { page: "sql", title: "SQL editor", Icon: SquareTerminal },
  { page: "runs", title: "Pipeline runs", Icon: Workflow },
];

function Tables({ schema, current }: { schema: string; current: string | undefined }) {
  const tables = useRecords<{ name: string; type: string; total: string }>(
    `SELECT name, type, count(*) OVER () AS total FROM (SHOW TABLES IN ${sqlName([schema])})
     ORDER BY lower(name) LIMIT ${MAX_TABLES}`,
  );
  return (
    <Loaded from={tables}>
      {(rows) => (
        <ul>
          {rows.map(({ name, type }) => {
            const whole = showName([schema, name]);
            return (
              <li key={name}>
                <a href={link("table", { name: whole })} title={name} aria-current={whole === current && "page"}>
                  <TypeIcon type={type} />
                  <span>{name}</span>
                </a>
              </li>
            );
          })}
          {rows.length === 0 && <li class="faint">No tables</li>}
          {rows[0] && Number(rows[0].total) > MAX_TABLES && (
            <li>
              <a class="more" href={link("catalog", { schema })}>{`All ${count(rows[0].total)} tables`}</a>
            </li>
          )}
        </ul>
      )}
    </Loaded>
  );
}

function Schema({ name, isCurrent, table }: { name: string; isCurrent: boolean; table: string | undefined }) {
  const [isOpen, setOpen] = useState(isCurrent);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (!isCurrent) return;
    setOpen(true);
    // Unless the user has just chosen one of its tables there.
    if (!button.current?.parentElement?.contains(document.activeElement))
      button.current?.scrollIntoView({ block: "center" });
  }, [isCurrent]);
  return (
    <li>
      <button ref={button} aria-expanded={isOpen} title={name} onClick={() => setOpen(!isOpen)}>
        <ChevronRight size={14} />
        <span>{name}</span>
      </button>
      {isOpen && <Tables schema={name} current={table} />}
    </li>
  );
}

export function Sidebar() {
  const { page: current, options } = useStore(route);
  const schemas = useRecords<{ name: string }>(
    `SELECT name FROM (SHOW SCHEMAS) ORDER BY lower(name) LIMIT ${MAX_SCHEMAS + 1}`,
  );
  const schema = options.name ? schemaOf(parseName(options.name)) : options.schema;
  return (
    <aside class="sidebar">
      <nav aria-label="Console">
        {PAGES.map(({ page, title, Icon }) => (
          <a key={page} href={link(page)} aria-current={page === current && "page"}>
            <Icon size={16} />
            {title}
          </a>
        ))}
      </nav>
      <nav class="tree" aria-label="Schemas">
        <h2>Schemas</h2>
        <Loaded from={schemas}>
          {(rows) => (
            <ul>
              {rows.slice(0, MAX_SCHEMAS).map(({ name }) => (
                <Schema key={name} name={name} isCurrent={name === schema} table={options.name} />
              ))}
              {rows.length === 0 && <li class="faint">None that you may see</li>}
              {rows.length > MAX_SCHEMAS && <li class="faint">Search finds the others</li>}
            </ul>
          )}
        </Loaded>
      </nav>
      <a class="licences" href="console/licenses.txt" target="_blank" rel="noreferrer">
        Open-source licences
      </a>
    </aside>
  );
}
