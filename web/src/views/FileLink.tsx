import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { Connection } from "../net/connection.ts";
import { fileRoute } from "../state/panel.ts";
import { go, href, unlessLeft } from "../state/route.ts";
import type { NamedFile } from "../text/paths.ts";
import { useComputer } from "./useComputer.ts";

/** The session whose files a text names. Without one, paths stay text. */
export const Directory = createContext({ sessionId: "", cwd: "" });

export function WithDirectory({
  sessionId,
  cwd,
  children,
}: {
  sessionId: string;
  cwd: string;
  children: ComponentChildren;
}): VNode {
  const value = useMemo(() => ({ sessionId, cwd }), [sessionId, cwd]);
  return <Directory.Provider value={value}>{children}</Directory.Provider>;
}

/** Agents often leave out a path's folders. If just one file ends that way, it is the one meant. */
async function complete(connection: Connection, sessionId: string, path: string): Promise<string> {
  const { entries } = await connection.callSoon("_bridge/files/find", { sessionId, query: path });
  const [only, ...others] = entries.filter((entry) => `/${entry.path}`.endsWith(`/${path}`));
  return only && others.length === 0 ? only.path : path;
}

export function FileLink({ file: { path, line }, children }: { file: NamedFile; children: ComponentChildren }): VNode {
  const { id: computer, connection } = useComputer();
  const { sessionId } = useContext(Directory);
  const open = async (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    const show = unlessLeft(go);
    const found = await complete(connection, sessionId, path).catch(() => path); // the panel says what is wrong
    show({ computer, ...fileRoute(sessionId, found, line) });
  };
  return (
    <a class="file-link" href={href(fileRoute(sessionId, path, line))} title={`Open ${path}`} onClick={open}>
      {children}
    </a>
  );
}
