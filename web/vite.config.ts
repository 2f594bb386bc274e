import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "dist/app",
    rolldownOptions: {
      input: { index: "index.html", sw: "worker/sw.ts" },
      // A service worker's address sets its scope, and must not change.
      output: { entryFileNames: ({ name }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js") },
    },
  },
});
