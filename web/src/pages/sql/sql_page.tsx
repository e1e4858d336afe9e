import { Play, Square } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { runSqlWithCsv } from "../../api/client";
import { edition, useRecords } from "../../api/load";
import { isPlain } from "../../lib/names";
import { useTitle } from "../../lib/route";
import { Editor } from "./editor";
import { useJob } from "./job";
import { Outcome, type Ran } from "./outcome";

async function run(script: string, stop: AbortSignal): Promise<Ran> {
  const startMs = performance.now();
  let onlyRead = false;
  try {
    const answer = await runSqlWithCsv(script, stop);
    onlyRead = answer.messages.length === 0;
    return { script, answer, elapsedMs: performance.now() - startMs };
  } finally {
    if (!onlyRead) edition.set(edition.get() + 1);
  }
}

/** The tables of each schema, of those whose names need no quotes. */
function useTableNames(use: (tables: Record<string, string[]>) => void): void {
  const { value } = useRecords<{ schema_name: string; tables: string }>(
    "SELECT schema_name, to_json(list(table_name)) AS tables FROM system.tables GROUP BY schema_name",
  );
  useEffect(() => {
    const schemas = value?.filter((row) => isPlain(row.schema_name)) ?? [];
    use(
      Object.fromEntries(schemas.map((row) => [row.schema_name, (JSON.parse(row.tables) as string[]).filter(isPlain)])),
    );
  }, [value]);
}

export function SqlPage({ isShown }: { isShown: boolean }) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | null>(null);
  const [hasSelection, setHasSelection] = useState(false);
  const job = useJob<Ran>();
  const start = () => {
    const script = editor.current?.script() ?? "";
    if (script.trim()) job.start((stop) => run(script, stop));
  };

  useTitle(isShown ? "SQL editor" : undefined);
  useLayoutEffect(() => {
    if (host.current)
      editor.current = new Editor(host.current, { run: start, cancel: job.cancel, select: setHasSelection });
    return () => editor.current?.destroy();
  }, []);
  useLayoutEffect(() => {
    if (isShown) editor.current?.focus();
  }, [isShown]);
  useTableNames((tables) => editor.current?.complete(tables));

  const label = hasSelection ? "Run selection" : "Run";
  return (
    <div class="page workbench" hidden={!isShown}>
      <section class="card">
        <header>
          <h1>SQL editor</h1>
          <div class="tools">
            <span aria-hidden>
              {job.isRunning ? <kbd>Esc</kbd> : [<kbd key="ctrl">Ctrl</kbd>, <kbd key="enter">Enter</kbd>]}
            </span>
            <button class={job.isRunning ? "" : "primary"} onClick={job.isRunning ? job.cancel : start}>
              {job.isRunning ? <Square size={13} /> : <Play size={14} />}
              {job.isRunning ? "Cancel" : label}
            </button>
          </div>
        </header>
        <div class="editor">
          <div ref={host} />
        </div>
      </section>
      <section class="card results" aria-label="Results">
        <Outcome job={job} />
      </section>
    </div>
  );
}
