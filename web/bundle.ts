// Writes the console's files, which cmake/Console.cmake lists, into the folder that the argument names.
import { build } from "esbuild";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const COPIES = {
  "index.html": "src/index.html",
  "icon.svg": "src/icon.svg",
  "text.woff2": "node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
  "code.woff2": "node_modules/@fontsource-variable/jetbrains-mono/files/jetbrains-mono-latin-wght-normal.woff2",
};

interface Lock {
  packages: Record<string, { version: string; license: string; dev?: true }>;
}

/** Of every package but the tools. */
function notices(): string {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8")) as Lock;
  const parts = ["Lochan's web console comes with these libraries and fonts.\n"];
  for (const [path, { version, license, dev }] of Object.entries(packages)) {
    if (dev || !path) continue;
    const file = readdirSync(path).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${path} comes with no licence`);
    const text = readFileSync(join(path, file), "utf8").trim();
    parts.push(`${path.replace(/.*node_modules\//, "")} ${version}: ${license}\n\n${text}\n`);
  }
  return parts.join(`\n${"-".repeat(80)}\n\n`);
}

const folder = process.argv[2];
if (!folder) throw new Error("usage: node bundle.ts FOLDER");

await build({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/console.css", out: "console" },
  ],
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  external: ["*.woff2"],
  legalComments: "none",
  banner: { js: "// The licences of the libraries in this file are in licenses.txt, beside it." },
});
for (const [name, source] of Object.entries(COPIES)) copyFileSync(source, join(folder, name));
writeFileSync(join(folder, "licenses.txt"), notices());
