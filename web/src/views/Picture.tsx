import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Reference } from "../net/api.gen.ts";
import { fileSize } from "../review/format.ts";
import { Modal, PanelHeader } from "./controls.tsx";
import { useBlobUrl, usePreview, useTransfer } from "./useAttachment.ts";

interface Props {
  source: string;
  alt: string;
}

interface ViewerProps extends Partial<Props> {
  children?: ComponentChildren;
  onClose(): void;
}

function Viewer({ source, alt, children, onClose }: ViewerProps): VNode {
  const [actual, setActual] = useState(false);
  return (
    <Modal label="Image" look="viewer" onClose={onClose}>
      <PanelHeader title="Image" onClose={onClose} />
      {children}
      <button
        type="button"
        class="stage"
        aria-label="Actual size"
        aria-pressed={actual}
        onClick={() => setActual(!actual)}
      >
        {source && <img src={source} alt={alt} />}
      </button>
    </Modal>
  );
}

/** An image that fills the screen when it is pressed. */
export function Picture({ source, alt }: Props): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="enlarge" aria-label={`Enlarge: ${alt || "image"}`} onClick={() => setOpen(true)}>
        <img class="picture" src={source} alt={alt} />
      </button>
      {open && <Viewer source={source} alt={alt} onClose={() => setOpen(false)} />}
    </>
  );
}

interface RemoteProps {
  reference: Reference;
  type: string;
  alt: string;
}

/** Shows the preview until the whole picture has come. */
function RemoteViewer({ reference, type, source, ...viewer }: RemoteProps & ViewerProps): VNode {
  const [whole, setWhole] = useState<Blob | undefined>(undefined);
  const { percent, error, start, stop } = useTransfer(reference, type, setWhole);
  useEffect(() => {
    start();
    return stop;
  }, []);
  return (
    <Viewer source={useBlobUrl(whole) ?? source} {...viewer}>
      {percent !== undefined && <progress aria-label="Loading the whole image" max={100} value={percent} />}
      {error && (
        <p class="callout" role="alert">
          {error}
          <button type="button" class="button" onClick={start}>
            Try again
          </button>
        </p>
      )}
    </Viewer>
  );
}

/** A `Picture` whose bytes are on the computer. It takes its room at once, so that nothing moves when they come. */
export function RemotePicture(props: RemoteProps): VNode {
  const { reference, type, alt } = props;
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const { source, failed } = usePreview(reference, type, button);
  return (
    <>
      <button
        ref={button}
        type="button"
        class="enlarge remote"
        style={{ "--width": reference.width, "--height": reference.height }}
        aria-label={`Enlarge: ${alt}`}
        onClick={() => setOpen(true)}
      >
        {source && <img src={source} alt={alt} />}
        {failed && <span>No preview. Open the image ({fileSize(reference.size)})</span>}
      </button>
      {open && <RemoteViewer {...props} source={source} onClose={() => setOpen(false)} />}
    </>
  );
}
