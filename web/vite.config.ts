import { defineConfig, type Plugin, type Rolldown } from "vite";

/** A terminal is the largest part, and of no use without a connection. */
const isTerminal = (file?: Rolldown.OutputAsset | Rolldown.OutputChunk): boolean =>
  file?.type === "chunk" && file.moduleIds.some((module) => module.includes("/@xterm/"));

/** Tells the service worker which files to store, and gives it and the page one id for this build. */
const describeBuild: Plugin = {
  name: "describe-build",
  enforce: "post",
  async generateBundle(_, bundle) {
    const { "sw.js": worker, "index.html": page } = bundle;
    if (worker?.type !== "chunk" || page?.type !== "asset") return this.error("the worker or the page is missing");
    const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(assets.sort().join() + page.source));
    const id = new DataView(digest).getBigUint64(0).toString(36);
    const files = ["icon.svg", ...assets.filter((name) => !isTerminal(bundle[name]))];
    worker.code = `const BUILD=${JSON.stringify({ id, files })};${worker.code}`;
    page.source = String(page.source).replace("<title>", `<meta name="build" content="${id}">\n    <title>`);
  },
};

export default defineConfig({
  base: "./",
  plugins: [describeBuild],
  build: {
    outDir: "dist/app",
    manifest: "chunks.json", // for src/net/prefetch.ts
    rolldownOptions: {
      input: { index: "index.html", sw: "worker/sw.ts" },
      // A service worker's address sets its scope, and must not change.
      output: { entryFileNames: ({ name }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js") },
    },
  },
});
