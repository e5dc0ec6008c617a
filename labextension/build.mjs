// Builds the bundles in vibenb/static, which are committed so that installing needs no Node.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../vibenb/static";
const entryPoints = {
  widget: "src/widget/index.ts",
  report: "src/report/index.ts",
  lab: "src/lab/drawing/index.tsx",
  history: "src/history/index.ts",
  review: "src/components/styles/index.css",
};

const options = {
  outdir,
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox121", "safari17.5"],
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};
const built = await Promise.all([
  build({ ...options, entryPoints, format: "esm" }),
  build({ ...options, entryPoints: { vega: "src/vega.ts" }, format: "iife" }),
]);

const folders = built
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .map((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
const licences = [...new Set(folders.filter(Boolean))].sort().map(async (folder) => {
  const name = folder.split("node_modules/").at(-1);
  const file = (await readdir(folder)).find((each) => each.startsWith("LICENSE"));
  return `${name}\n\n${await readFile(`${folder}/${file}`, "utf8")}`;
});
await writeFile(`${outdir}/LICENSES.txt`, (await Promise.all(licences)).join("\n\n"));
