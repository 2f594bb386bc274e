// Adds the files that a person chose, pasted or dropped to a draft.
import { dataUrl, readImage } from "../browser/images.ts";
import type { ContentBlock } from "../net/api.gen.ts";
import type { Draft } from "./draft.ts";

const MAX_FILES = 10;
/** Bridge's limit on files. Here images count too, which keeps a prompt within a frame. */
const MAX_MIB = 20;

/** The size of an attachment, in bytes. */
export function sizeOf({ data, resource, _meta }: ContentBlock): number {
  if (_meta?.bridge.reference) return _meta.bridge.reference.size;
  const base64 = data ?? resource?.blob;
  if (base64 === undefined) return resource?.text?.length ?? 0;
  return (base64.length / 4) * 3 - (base64.slice(-2).split("=").length - 1);
}

function checkRoom(draft: Draft, bytes: number): void {
  const attached = draft.attachments.value;
  if (attached.length >= MAX_FILES) throw new Error(`a message can have up to ${MAX_FILES} files`);
  if (attached.reduce((sum, block) => sum + sizeOf(block), bytes) > MAX_MIB << 20) {
    throw new Error(`a message can have up to ${MAX_MIB} MiB of files, so put it in the project and name it`);
  }
}

async function read(draft: Draft, file: File): Promise<ContentBlock> {
  const image = file.type.startsWith("image/") && (await readImage(file));
  if (image) return image;
  checkRoom(draft, file.size); // before a huge one is read
  const url = await dataUrl(file).catch(() => {
    throw new Error("it cannot be read, and may be a folder");
  });
  // What only claims to be a picture must not reach a model as one.
  const mimeType = file.type && !file.type.startsWith("image/") ? file.type : "application/octet-stream";
  const blob = file.size > 0 ? url.slice(url.indexOf(",") + 1) : "";
  return { type: "resource", resource: { uri: `attachment:///${encodeURIComponent(file.name)}`, mimeType, blob } };
}

/** Attaches each file that it can, and then fails with the reason for each that it could not. */
export async function attachFiles(draft: Draft, files: File[]): Promise<void> {
  const refused = new Map<string, string[]>(); // names, by reason
  for (const file of files) {
    try {
      const block = await read(draft, file);
      checkRoom(draft, sizeOf(block));
      draft.attach([...draft.attachments.value, block]);
    } catch (error) {
      const { message } = error as Error;
      refused.set(message, [...(refused.get(message) ?? []), file.name]);
    }
  }
  const lines = [...refused].map(
    ([reason, [name, ...more]]) =>
      `Could not attach ${name}${more.length ? ` and ${more.length} more` : ""}: ${reason}.`,
  );
  if (lines.length > 0) throw new Error(lines.join(" "));
}
