// Git repositories for the tests, inside the workspace.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };

/** Runs git in a directory, and reads and writes its files. */
export function directory(dir) {
  return {
    dir,
    git: (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trim(),
    read: (path) => readFileSync(join(dir, path), "utf8"),
    write(path, text) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text);
    },
  };
}

/** Makes a folder of the workspace a repository, with these files committed on main. */
export function repository(name, files) {
  const made = directory(join(process.env.WEB_WORK, name));
  for (const [path, text] of Object.entries(files)) made.write(path, text);
  made.git("init", "--initial-branch=main");
  made.git("config", "user.name", "test");
  made.git("config", "user.email", "test@example.com");
  made.git("add", ".");
  made.git("commit", "--message=Start");
  return made;
}

/** Chooses a folder of the workspace for what is about to be started. */
export async function chooseFolder(page, name) {
  await page.getByRole("button", { name: /Change/ }).click();
  await page.getByLabel("Path").fill(join(process.env.WEB_WORK, name));
  await page.getByRole("button", { name: "Use this folder" }).click();
}
