import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { imageSource, isRemotePicture } from "../browser/images.ts";
import type { ContentBlock, Reference } from "../net/api.gen.ts";
import { fileSize } from "../review/format.ts";
import { sizeOf } from "../state/attach.ts";
import type { Draft } from "../state/draft.ts";
import { nameOf } from "../text/format.ts";
import { IconButton } from "./controls.tsx";
import { usePreview } from "./useAttachment.ts";
import { useTapPause } from "./useTapPause.ts";

/** A picture of an earlier prompt, which goes back to Bridge as the reference that it came as. */
function RemotePreview({ reference, type, alt }: { reference: Reference; type: string; alt: string }): VNode {
  const image = useRef<HTMLImageElement>(null);
  return <img ref={image} src={usePreview(reference, type, image).source} alt={alt} />;
}

function Preview({ block, number }: { block: ContentBlock; number: number }): VNode {
  const source = useMemo(() => imageSource(block), [block]);
  if (source) return <img src={source} alt={`Attachment ${number}`} />;
  const reference = block._meta?.bridge.reference;
  if (reference && isRemotePicture(block)) {
    return <RemotePreview reference={reference} type={block.mimeType ?? ""} alt={`Attachment ${number}`} />;
  }
  return (
    <div class="file" title={nameOf(block)}>
      <span class="title">{nameOf(block)}</span>
      <small>{fileSize(sizeOf(block))}</small>
    </div>
  );
}

/** The images and files that will go with a draft. */
export function Attached({ draft }: { draft: Draft }): VNode | null {
  const [paused, pause] = useTapPause(); // the next one takes the place of one that is removed
  const blocks = draft.attachments.value;
  if (blocks.length === 0) return null;
  return (
    <ul class="thumbnails" aria-label="Attachments">
      {blocks.map((block, index) => (
        <li key={block}>
          <Preview block={block} number={index + 1} />
          <IconButton
            icon={X}
            label={`Remove ${nameOf(block)}`}
            paused={paused}
            onClick={() => {
              pause();
              draft.attach(blocks.toSpliced(index, 1));
            }}
          />
        </li>
      ))}
    </ul>
  );
}
