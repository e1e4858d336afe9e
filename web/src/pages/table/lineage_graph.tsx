// The boxes are links, so the keyboard and screen readers reach them in the order of the flow.
import { Maximize, ZoomIn, ZoomOut } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { parseName, showName } from "../../lib/names";
import { link } from "../../lib/route";
import { TypeIcon } from "../../parts/marks";
import { BOX_HEIGHT, draw, isInLake, labelsOf, type Reached, type Thing } from "./lineage_layout";

const ZOOM = { least: 0.2, legible: 0.7, most: 1.5, step: 1.25 };

function linkOf(thing: Thing): { href?: string; target?: string; rel?: string } {
  if (thing.url && /^https?:\/\//i.test(thing.url)) return { href: thing.url, target: "_blank", rel: "noreferrer" };
  if (!isInLake(thing)) return {};
  const parts = parseName(thing.name);
  const name = showName(thing.column_name === null ? parts : parts.slice(0, -1));
  return { href: link("table", { name, tab: "lineage", column: thing.column_name ?? undefined }) };
}

export function LineageGraph({ subject, reached }: { subject: Thing; reached: Reached[] }) {
  const { width, height, boxes, edges } = useMemo(() => draw(subject, reached), [reached]);
  const view = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const [pointed, setPointed] = useState<Thing | null>(null);
  const zoomTo = (wanted: number) => setZoom(Math.min(Math.max(wanted, ZOOM.least), ZOOM.most));
  const fitting = () => Math.min(1, ((view.current?.clientWidth ?? width) - 1) / width);

  useLayoutEffect(() => zoomTo(Math.max(fitting(), ZOOM.legible)), [reached]);
  useLayoutEffect(() => {
    const middle = boxes.find(({ thing }) => thing.name === subject.name);
    if (!view.current || !middle) return;
    const { clientWidth, clientHeight } = view.current;
    view.current.scrollTo((middle.x + middle.width / 2) * zoom - clientWidth / 2, middle.y * zoom - clientHeight / 2);
  }, [boxes, zoom]);

  const buttons = [
    { label: "Zoom out", Icon: ZoomOut, press: () => zoomTo(zoom / ZOOM.step) },
    { label: "Zoom in", Icon: ZoomIn, press: () => zoomTo(zoom * ZOOM.step) },
    { label: "Fit", Icon: Maximize, press: () => zoomTo(fitting()) },
  ];
  return (
    <div class="graph">
      <div ref={view} class="view" tabIndex={0} role="group" aria-label="Lineage graph">
        <div class="sheet" style={{ width: `${width * zoom}px`, height: `${height * zoom}px` }}>
          <div style={{ transform: `scale(${zoom})`, width: `${width}px`, height: `${height}px` }}>
            <svg width={width} height={height} aria-hidden>
              <marker id="arrow" viewBox="0 0 6 6" refY={3} markerWidth={4} markerHeight={4} orient="auto">
                <path d="M0,0 L6,3 L0,6z" />
              </marker>
              {edges.map(({ from, to, path }) => (
                <path key={path} d={path} class={from === pointed || to === pointed ? "edge lit" : "edge"} />
              ))}
            </svg>
            {boxes.map(({ x, y, thing, ...box }) => {
              const [own, holder] = labelsOf(thing);
              return (
                <a
                  key={thing.name}
                  {...linkOf(thing)}
                  class={isInLake(thing) ? "box" : "box outside"}
                  title={thing.name}
                  aria-current={thing.name === subject.name}
                  style={{ left: `${x}px`, top: `${y}px`, width: `${box.width}px`, height: `${BOX_HEIGHT}px` }}
                  onPointerEnter={() => setPointed(thing)}
                  onPointerLeave={() => setPointed(null)}
                  onFocus={() => setPointed(thing)}
                  onBlur={() => setPointed(null)}
                >
                  <TypeIcon type={thing.type} />
                  <span>
                    <small>{holder}</small>
                    <strong>{own}</strong>
                  </span>
                </a>
              );
            })}
          </div>
        </div>
      </div>
      <div class="tools">
        {buttons.map(({ label, Icon, press }) => (
          <button key={label} class="icon" aria-label={label} title={label} onClick={press}>
            <Icon size={15} />
          </button>
        ))}
      </div>
    </div>
  );
}
