// Writes dist/, which the server embeds, or else the folder that is named. The same sources and
// lock file give the same bytes.

import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";
await rm(outdir, { recursive: true, force: true });
await cp("static", outdir, { recursive: true });
const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/index.css", out: "console" },
  ],
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  banner: { js: "/* The licences of the libraries in this file are in licenses.txt. */" },
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const credits = [...new Set(folders)].sort().map(async (folder) => {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  return `== ${name} ${version} ==\n\n${(await readFile(`${folder}/LICENSE`, "utf8")).trim()}\n`;
});
const heading = "Loadbay's console includes these libraries.\n";
await writeFile(`${outdir}/licenses.txt`, [heading, ...(await Promise.all(credits))].join("\n"));
