// Light or dark: as the system is, until the user chooses.
import { keptText, Store } from "./store";

const chosen = keptText("localStorage", "lochan.theme");
const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = new Store(false);

function apply(): void {
  const wantsDark = chosen.get() ? chosen.get() === "dark" : system.matches;
  document.documentElement.dataset.theme = wantsDark ? "dark" : "light";
  isDark.set(wantsDark);
}

export function switchTheme(): void {
  chosen.set(isDark.get() ? "light" : "dark");
}

chosen.listen(apply);
system.addEventListener("change", apply);
apply();
