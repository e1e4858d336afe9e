// What came of the editor's script: its messages, and then its last rows or its error.
import { ChartColumn, Check, CircleStop, Download, SquareTerminal, Table2, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { fetchCsv, type Answer } from "../../api/client";
import type { Fault, Message } from "../../api/failure";
import { capitalized, counted, duration } from "../../lib/format";
import { saveFile } from "../../lib/save_file";
import { Grid } from "../../parts/grid";
import { Empty, Loading, Notice, Problem } from "../../parts/states";
import { useJob, type Job } from "./job";
import { QuickChart } from "./quick_chart";

export interface Ran {
  script: string;
  answer: Answer;
  elapsedMs: number;
}

const VIEWS = [
  { view: "Table", Icon: Table2 },
  { view: "Chart", Icon: ChartColumn },
];

function Messages({ messages }: { messages: Message[] }) {
  if (messages.length === 0) return null;
  return (
    <ul class="messages" aria-label="Messages" tabIndex={0}>
      {messages.map(({ kind, text }, at) => (
        <li key={at} class={kind}>
          {kind === "outcome" && <Check size={15} />}
          {kind === "warning" && <TriangleAlert size={15} role="img" aria-label="Warning" />}
          {kind === "plan" ? <pre>{text}</pre> : capitalized(text)}
        </li>
      ))}
    </ul>
  );
}

function downloadFault({ kind, message, next }: Fault): Fault {
  if (kind !== "read-only") return { message: `nothing was downloaded: ${message}`, next };
  return { message: "nothing was downloaded: that would repeat the script's writes", next: "run the query by itself" };
}

function Rows({ script, answer, elapsedMs }: Ran) {
  const [shown, setShown] = useState("Table");
  const download = useJob<undefined>();
  const save = () =>
    download.start(async (stop) => {
      saveFile("result.csv", answer.isCut ? await fetchCsv(script, stop) : new Blob([answer.csv]));
      return undefined;
    });
  const fault = download.failure?.fault;
  const size = counted(answer.rows.length, "row");
  const label = answer.isCut ? "Download all as CSV" : "Download CSV";
  return (
    <>
      <header>
        <div class="switch" role="group" aria-label="Show as">
          {VIEWS.map(({ view, Icon }) => (
            <button key={view} aria-pressed={view === shown} onClick={() => setShown(view)}>
              <Icon size={14} />
              {view}
            </button>
          ))}
        </div>
        <div class="tools">
          <span role="status">{`${answer.isCut ? "First " : ""}${size} · ${duration(elapsedMs)}`}</span>
          <button onClick={download.isRunning ? download.cancel : save}>
            {download.isRunning ? <span class="spinner" /> : <Download size={15} />}
            {download.isRunning ? "Cancel the download" : label}
          </button>
        </div>
      </header>
      <Messages messages={answer.messages} />
      {fault && fault.kind !== "cancelled" && <Problem fault={downloadFault(fault)} />}
      {answer.isCut && (
        <Notice>{`There is more than the ${size} shown. A download runs the query again, for all of it.`}</Notice>
      )}
      {shown === "Chart" ? <QuickChart answer={answer} /> : <Grid label="Rows" answer={answer} />}
      {shown === "Table" && answer.rows.length === 0 && !answer.isCut && <Empty title="No rows" />}
    </>
  );
}

export function Outcome({ job: { isRunning, value, failure } }: { job: Job<Ran> }) {
  if (isRunning) return <Loading label="Running" />;
  if (failure) {
    return (
      <>
        <Messages messages={failure.messages} />
        {failure.fault.kind === "cancelled" ? (
          <Empty icon={CircleStop} title="Cancelled">
            The statement was stopped, and committed nothing more.
          </Empty>
        ) : (
          <Problem fault={failure.fault} />
        )}
      </>
    );
  }
  if (!value) {
    return (
      <Empty icon={SquareTerminal} title="Results appear here">
        Each run is a session of its own, so USE, SET and BEGIN last for one script.
      </Empty>
    );
  }
  if (value.answer.columns.length > 0) return <Rows {...value} />;
  return (
    <>
      <header>
        <span role="status">{`Done in ${duration(value.elapsedMs)}`}</span>
      </header>
      <Messages messages={value.answer.messages} />
    </>
  );
}
