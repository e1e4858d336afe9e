// Where the user is. It lies in the address's fragment, which no server or proxy sees: #/table?name=gold.revenue
import { useEffect } from "preact/hooks";
import { Store } from "./store";

export type Options = Record<string, string | undefined>;

export interface Route {
  page: string;
  options: Options;
}

function current(): Route {
  const [, page = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page: page || "catalog", options: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Store(current());
addEventListener("hashchange", () => route.set(current()));

export function link(page: string, options: Options = {}): string {
  const given = Object.entries(options).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#/${page}${given.length > 0 ? "?" : ""}${new URLSearchParams(given).toString()}`;
}

export function go(address: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", address);
  route.set(current());
}

/** The `page` option, from 0. */
export function pageNumber(options: Options): number {
  return /^\d{1,7}$/.test(options.page ?? "") ? Number(options.page) : 0;
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    if (title !== undefined) document.title = `${title} · Lochan`;
  }, [title]);
}
