// Small things that stand in a line of text.
import { Eye, File, Folder, Globe, LayoutDashboard, Radio, Table2, Trash2, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { moment } from "../lib/format";
import { link } from "../lib/route";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const ICONS = new Map<string, LucideIcon>([
  ["view", Eye],
  ["schema", Folder],
  ["file", File],
  ["stream", Radio],
  ["exposure", LayoutDashboard],
  ["external", Globe],
  ["dropped table", Trash2],
]);

export function TypeIcon({ type }: { type: string | null }) {
  const Icon = ICONS.get(type ?? "") ?? Table2;
  return <Icon size={15} />;
}

export function TableLink({ name }: { name: string }) {
  return <a href={link("table", { name })}>{name}</a>;
}

export function Moment({ at }: { at: string }) {
  return <time title={at}>{moment(at)}</time>;
}
