// From the rows of SHOW LINEAGE to boxes and curves, with data flowing from left to right.
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";
import { lastPart, parseName } from "../../lib/names";

export interface Thing {
  name: string;
  type: string;
  /** If it is a column. In a table or a view, the name then ends in it. */
  column_name: string | null;
  url: string | null;
}

export interface Reached extends Thing {
  direction: string;
  /** A JSON list of the names that it touches on its way to the subject. */
  via: string;
}

export interface Drawing {
  width: number;
  height: number;
  /** From left to right. A point is the top left corner. */
  boxes: (Point & { width: number; thing: Thing })[];
  edges: { from: Thing; to: Thing; path: string }[];
}

export const BOX_HEIGHT = 48;
const ARROW_LENGTH = 6;

export function isInLake({ type }: Thing): boolean {
  return type === "table" || type === "view";
}

/** The thing's own name, and what holds it. */
export function labelsOf(thing: Thing): [own: string, holder: string] {
  const parts = parseName(thing.name);
  if (isInLake(thing)) return [lastPart(parts), parts.slice(0, -1).join(".")];
  const [, folder, file] = (thing.type === "file" && /([^/]+\/)([^/]+)\/?$/.exec(thing.name)) || [];
  return [file ?? thing.name, folder ?? thing.type];
}

/** By the usual width of a letter. What does not fit is cut short. */
function widthOf(thing: Thing): number {
  const [own, holder] = labelsOf(thing);
  return Math.min(52 + 2 * Math.ceil(Math.max(own.length * 4, holder.length * 3.2, 24)), 240);
}

/** Each stretch leaves and arrives level. */
function curve(start: Point, stops: Point[]): string {
  const stretches = stops.map((to, at) => {
    const from = stops[at - 1] ?? start;
    const middle = (from.x + to.x) / 2;
    return `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
  });
  return `M${start.x},${start.y} ${stretches.join(" ")}`;
}

export function draw(subject: Thing, reached: Reached[]): Drawing {
  // The lake's names match in any case, and the subject's comes from a link.
  const keyOf = (name: string) => (name.toLowerCase() === subject.name.toLowerCase() ? subject.name : name);
  const things = [...new Map([...reached, subject].map((thing) => [keyOf(thing.name), thing])).values()];
  // By number, since the library keeps nodes in plain objects, where some names are taken.
  const ids = new Map(things.map((thing, at) => [keyOf(thing.name), String(at)]));

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", nodesep: 20, ranksep: 44, marginx: 24, marginy: 24 });
  things.forEach((thing, at) => graph.setNode(String(at), { width: widthOf(thing), height: BOX_HEIGHT }));
  for (const { name, direction, via } of reached) {
    for (const nearer of JSON.parse(via) as string[]) {
      const [far, near] = [ids.get(keyOf(name)), ids.get(keyOf(nearer))];
      if (far === undefined || near === undefined || far === near) continue;
      graph.setEdge(direction === "upstream" ? { v: far, w: near } : { v: near, w: far }, {});
    }
  }
  layout(graph);

  // The boxes of a column share their middle, and are all made as wide as the widest.
  const nodes = graph.nodes().map((id) => graph.node(id));
  const columnWidth = (middle: number) =>
    Math.max(0, ...nodes.filter(({ x }) => x === middle).map(({ width }) => width));
  const boxOf = (id: string) => {
    const { x = 0, y = 0 } = graph.node(id);
    const width = columnWidth(x);
    return { x: x - width / 2, y: y - BOX_HEIGHT / 2, width, thing: things[Number(id)] ?? subject };
  };
  const edges = graph.edges().map((edge) => {
    const [from, to] = [boxOf(edge.v), boxOf(edge.w)];
    // Of the library's points, every second lies in a column of boxes, which the edge must pass level.
    const passes = (graph.edge(edge).points ?? []).slice(1, -1).filter((_, at) => at % 2 === 1);
    const forward = from.x < to.x ? 1 : -1;
    const stops = passes.flatMap(({ x, y }) =>
      [-1, 1].map((side) => ({ x: x + (side * forward * columnWidth(x)) / 2, y })),
    );
    const start = { x: from.x + (forward > 0 ? from.width : 0), y: from.y + BOX_HEIGHT / 2 };
    const end = { x: to.x + (forward > 0 ? 0 : to.width) - forward * ARROW_LENGTH, y: to.y + BOX_HEIGHT / 2 };
    return { from: from.thing, to: to.thing, path: curve(start, [...stops, end]) };
  });
  const { width = 0, height = 0 } = graph.graph();
  const boxes = graph.nodes().map(boxOf);
  return { width, height, boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y), edges };
}
