import type { ContentBlock } from "../net/api.gen.ts";

/** The types that every agent takes, and that can hold no script. */
const RASTER = /^image\/(png|jpeg|gif|webp)$/;
/** A larger file, such as a phone's photo, is scaled down. */
const MAX_BYTES = 1 << 20;
/** Models see no more than this many pixels a side. */
const MAX_SIDE = 2000;

/** The address of a block's image, if it is one that may be shown. */
export function imageSource({ type, mimeType = "", data }: ContentBlock): string | undefined {
  return type === "image" && data && RASTER.test(mimeType) ? `data:${mimeType};base64,${data}` : undefined;
}

/** Reports whether a block is a reference to an image that may be shown. */
export function isRemotePicture({ type, mimeType = "", _meta }: ContentBlock): boolean {
  return type === "image" && RASTER.test(mimeType) && Boolean(_meta?.bridge.reference?.height);
}

/** Returns nothing for a file that is not a picture which this browser can read. */
export async function readImage(file: File): Promise<ContentBlock | undefined> {
  const bitmap = await createImageBitmap(file).catch(() => undefined);
  if (!bitmap) return undefined;
  const url = RASTER.test(file.type) && file.size <= MAX_BYTES ? await dataUrl(file) : shrink(bitmap);
  bitmap.close();
  return {
    type: "image",
    mimeType: url.slice("data:".length, url.indexOf(";")),
    data: url.slice(url.indexOf(",") + 1),
  };
}

export function dataUrl(file: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

function shrink(bitmap: ImageBitmap): string {
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = "white"; // JPEG has no transparency
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", 0.85);
}
