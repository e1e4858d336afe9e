// The runs of pipelines, newest first, beside the steps of the one that is chosen.
import { CircleCheck, CircleX, Workflow } from "lucide-preact";
import { useRecords, useSteady } from "../../api/load";
import { counted } from "../../lib/format";
import { go, link, pageNumber, useTitle, type Options } from "../../lib/route";
import { Moment } from "../../parts/marks";
import { Pager } from "../../parts/pager";
import { Empty, Loaded } from "../../parts/states";
import { RunDetail, titleOf, type Run } from "./run_detail";

const PAGE_SIZE = 20;

function RunLink({ run, isChosen, page }: { run: Run; isChosen: boolean; page: string | undefined }) {
  const hasFailed = run.failed !== "0";
  const Icon = hasFailed ? CircleX : CircleCheck;
  return (
    <a href={link("runs", { id: run.run_id, user: run.user_name, page })} aria-current={isChosen}>
      <Icon size={17} class={hasFailed ? "bad" : "good"} role="img" aria-label={hasFailed ? "Failed" : "Succeeded"} />
      <div>
        <strong>{titleOf(run)}</strong>
        <p class="aside">
          <Moment at={run.started} /> · {counted(run.steps, "step")}
        </p>
      </div>
    </a>
  );
}

export function RunsPage({ options }: { options: Options }) {
  const page = pageNumber(options);
  const load = useRecords<Run & { total: string }>(
    `SELECT run_id, user_name, max(pipeline) AS pipeline, min(table_name) AS table_name, max(started_at) AS started,
            count(DISTINCT table_name) AS steps, count(*) FILTER (status = 'failed') AS failed,
            sum(changed_rows) AS changed_rows, sum(elapsed_ms) AS elapsed_ms, count(*) OVER () AS total
     FROM system.runs GROUP BY run_id, user_name
     ORDER BY started DESC, run_id LIMIT ${PAGE_SIZE} OFFSET ${page * PAGE_SIZE}`,
  );
  const runs = useSteady(load);
  useTitle("Pipeline runs");
  const chosen =
    runs.value?.find((run) => run.run_id === options.id && run.user_name === options.user) ?? runs.value?.[0];
  const turnTo = (next: number) => go(link("runs", { page: String(next) }));
  return (
    <div class="page">
      <header class="heading">
        <h1>Pipeline runs</h1>
        <p>Those of the last 90 days. Admins see everyone's, and others their own.</p>
      </header>
      <Loaded from={runs}>
        {(rows) =>
          chosen ? (
            <div class="runs">
              <div class="card">
                <ol class="hits" aria-label="Runs">
                  {rows.map((run) => (
                    <li key={`${run.user_name} ${run.run_id}`}>
                      <RunLink run={run} isChosen={run === chosen} page={options.page} />
                    </li>
                  ))}
                </ol>
                <Pager page={page} size={PAGE_SIZE} total={Number(chosen.total)} turnTo={turnTo} />
              </div>
              <RunDetail run={chosen} />
            </div>
          ) : (
            <div class="card">
              <Empty icon={Workflow} title="No runs yet">
                Each <code>lochan run</code> and <code>REFRESH</code> appears here, with its steps and expectations.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </div>
  );
}
