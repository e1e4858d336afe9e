// What SEARCH finds, as the user types.
import { Search, SearchX } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { records } from "../api/client";
import { useLoad, useSteady } from "../api/load";
import { counted } from "../lib/format";
import { parseName, sqlText } from "../lib/names";
import { link, useTitle } from "../lib/route";
import { Badge, TypeIcon } from "../parts/marks";
import { Empty, Loaded } from "../parts/states";

interface Hit {
  name: string;
  type: string;
  comment: string | null;
  owner: string | null;
  matched: string | null;
}

const MAX_HITS = 50;
const PAUSE_MS = 120;

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

function moveFocus(event: KeyboardEvent): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const stops = [...document.querySelectorAll<HTMLElement>("#search, .hits a")];
  stops[stops.findIndex((stop) => stop === event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

function HitLink({ name, type, comment, owner, matched }: Hit) {
  const href = type === "schema" ? link("catalog", { schema: parseName(name).join(".") }) : link("table", { name });
  return (
    <a href={href}>
      <TypeIcon type={type} />
      <div>
        <strong>{name}</strong> <Badge>{type}</Badge>
        {comment && <p>{comment}</p>}
        {matched && <p class="aside">Matched {matched}</p>}
      </div>
      <span class="faint">{owner}</span>
    </a>
  );
}

function Hits({ words }: { words: string }) {
  const asked = useSettled(words);
  const load = useLoad(asked, (stop) => records<Hit>(`SEARCH ${sqlText(asked)} LIMIT ${MAX_HITS + 1}`, stop));
  const steady = useSteady(load);
  const isStale = asked !== words || !load.value;
  return (
    <Loaded from={steady}>
      {(hits) =>
        hits.length === 0 ? (
          <Empty icon={SearchX} title="Nothing matches">
            Try fewer or other words. Only what you have a grant on is searched.
          </Empty>
        ) : (
          <>
            <header>
              <span role="status">
                {hits.length > MAX_HITS
                  ? `The best ${MAX_HITS} results. More words narrow them.`
                  : counted(hits.length, "result")}
              </span>
            </header>
            <ol class="hits" aria-label="Results" aria-busy={isStale} onKeyDown={moveFocus}>
              {hits.slice(0, MAX_HITS).map((hit) => (
                <li key={`${hit.type} ${hit.name}`}>
                  <HitLink {...hit} />
                </li>
              ))}
            </ol>
          </>
        )
      }
    </Loaded>
  );
}

export function SearchPage({ words }: { words: string }) {
  useTitle("Search");
  return (
    <div class="page">
      <header class="heading">
        <h1>Search</h1>
      </header>
      <div class="card">
        {/[\p{L}\p{N}]/u.test(words) ? (
          <Hits words={words.trim()} />
        ) : (
          <Empty icon={Search} title="Type a few words">
            They are looked for in names, columns, comments and tags, whatever their case and accents.
          </Empty>
        )}
      </div>
    </div>
  );
}
