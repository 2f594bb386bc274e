import { ShieldAlert } from "lucide-preact";
import type { VNode } from "preact";
import type { Form, ToolCall, ToolContent } from "../net/api.gen.ts";
import type { OpenApproval } from "../state/approvals.ts";
import type { Chat } from "../state/chat.ts";
import { count, grouped, pretty, relative } from "../text/format.ts";
import { EFFECTS, type TouchedFile, textArgument, touchedFiles } from "../timeline/files.ts";
import { Code } from "./Code.tsx";
import { DiffView, PlainText } from "./Content.tsx";
import { useLimit } from "./controls.tsx";
import { Blocks } from "./Rows.tsx";
import { useLazy } from "./useLazy.ts";
import { useWhole } from "./useWhole.tsx";

/** A person should see all that they approve; only a huge change needs another tap. */
const STEP = { lines: 400, parts: 100, files: 2_000 };
/** A list of this many files is taken in at a glance. A longer one is counted too, and may push the buttons out of view. */
const FEW_FILES = 8;

/** What agents call the directory of a command that does not run in the session's. */
const DIR_ARGUMENTS = ["cwd", "workdir", "dir_path", "directory"];

function tally(files: TouchedFile[]): string {
  const counts = EFFECTS.flatMap((effect) => {
    const { length } = files.filter((file) => file.effect === effect);
    return length > 0 ? [`${grouped(length)} ${effect}`] : [];
  });
  return counts.join(", ");
}

/** Where a call works, and on which files. It has no scrolling of its own, so the way to the buttons leads past all of it. */
function Reach({ dir, files }: { dir: string; files: TouchedFile[] }): VNode {
  const [limit, more] = useLimit(files.length, STEP.files, "files");
  return (
    <div class="reach">
      {files.length > FEW_FILES && (
        <p>
          <b>{count(files.length, "file")}</b>: {tally(files)}. Answer below the list.
        </p>
      )}
      <dl>
        <dt>In</dt>
        <dd>{dir}</dd>
        {files.slice(0, limit).map(({ path, effect, movedTo }) => (
          <div key={path} class={effect}>
            <dt>{effect}</dt>
            <dd>
              {relative(path, dir)}
              {movedTo && ` → ${relative(movedTo, dir)}`}
            </dd>
          </div>
        ))}
      </dl>
      {more}
    </div>
  );
}

const verbs = { deleted: "Delete", overwritten: "Overwrite", moved: "Move", changed: "Edit", created: "Create" };

/** For other clients, Bridge repeats the command, directory and files as text. A line that says more is kept. */
function withoutRepeats(call: ToolCall, dir: string, files: TouchedFile[]): ToolContent[] {
  const shown = new Set([
    `Directory: ${dir}`,
    `It runs in ${dir}`,
    ...files.map(({ path, effect, movedTo }) => `${verbs[effect]} ${path}${movedTo ? ` to ${movedTo}` : ""}`),
  ]);
  return (call.content ?? []).flatMap((part): ToolContent[] => {
    const said = part.content?.text;
    if (said === undefined) return [part];
    const text = said
      .split("\n")
      .filter((line) => !shown.has(line))
      .join("\n");
    return text && said !== textArgument(call, "command") ? [{ ...part, content: { type: "text", text } }] : [];
  });
}

function Subject({ call, dir, files }: { call: ToolCall; dir: string; files: TouchedFile[] }): VNode {
  const { title, rawInput } = call;
  const content = withoutRepeats(call, dir, files);
  const command = textArgument(call, "command");
  const hasDiff = content.some(({ type }) => type === "diff");
  const firstWord = command?.match(/\S{1,20}/)?.[0];
  const titleSaysMore = firstWord ? !title?.startsWith(firstWord) : !hasDiff;
  const [limit, more] = useLimit(content.length, STEP.parts, "parts");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class="subject" tabIndex={0}>
      {titleSaysMore && <b>{title}</b>}
      {command !== undefined && <Code label="Command" language="bash" text={command} />}
      {content
        .slice(0, limit)
        .map((part, index) =>
          part.type === "diff" ? (
            <DiffView key={index} diff={part} cwd={dir} lines={STEP.lines} />
          ) : (
            part.content && <Blocks key={index} blocks={[part.content]} as={PlainText} />
          ),
        )}
      {more}
      {command === undefined && !hasDiff && rawInput !== undefined && (
        <Code label="Arguments" language="json" text={pretty(rawInput)} />
      )}
    </div>
  );
}

export interface RequestProps {
  chat: Chat;
  approval: OpenApproval;
  /** How many wait behind it. */
  later: number;
}

/** The call that an approval is about, and a note while it is shortened. */
export function useSubject({ chat, approval }: RequestProps): [ToolCall, VNode | null] {
  const { toolCall } = approval.params;
  return useWhole(toolCall, {
    key: toolCall._meta?.bridge?.abridged ? toolCall.toolCallId : "",
    action: "Show all of it",
    fetch: async () => chat.fetchCutFields(await chat.findCall(toolCall.toolCallId)),
  });
}

function Request(props: RequestProps): VNode {
  const { chat, approval, later } = props;
  const { options } = approval.params;
  const [call, shortened] = useSubject(props);
  const files = touchedFiles(call);
  const isCommand = textArgument(call, "command") !== undefined;
  const dir = (isCommand && textArgument(call, ...DIR_ARGUMENTS)) || chat.state.value.cwd;
  const firstAllow = options.find(({ kind }) => kind === "allow_once");
  return (
    <section class="approval" aria-label="Approval">
      <h2>
        <ShieldAlert />
        <span role="alert">Approval needed</span>
        {later > 0 && <small>{later} more after this</small>}
      </h2>
      {shortened}
      {(isCommand || files.length > 0) && <Reach dir={dir} files={files} />}
      <Subject call={call} dir={dir} files={files} />
      <div class="buttons">
        {options.map((option) => (
          <button
            type="button"
            key={option.optionId}
            class={option === firstAllow ? "button primary" : "button"}
            // The second half of a double click must not answer the next request unseen.
            onClick={(event) => event.detail < 2 && chat.approvals.answer(approval.id, option.optionId)}
          >
            {option.name}
          </button>
        ))}
      </div>
    </section>
  );
}

/** Forms are rare, so their view is loaded on demand. */
function FormRequest(props: RequestProps & { form: Form }): VNode | null {
  const loaded = useLazy(() => import("./forms/FormCard.tsx"));
  return loaded ? <loaded.FormCard {...props} /> : null;
}

/** The oldest open request for permission, or for an answer. */
export function Approvals({ chat }: { chat: Chat }): VNode | null {
  const [approval, ...later] = chat.approvals.shown.value;
  if (!approval) return null;
  const props = { chat, approval, later: later.length };
  const form = approval.params.toolCall._meta?.bridge?.approval?.form;
  return form ? <FormRequest key={approval.id} {...props} form={form} /> : <Request key={approval.id} {...props} />;
}
