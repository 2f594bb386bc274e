import type { VNode } from "preact";

/** How many characters of a name's end always show: enough for a file's name, or a last argument and a number. */
const TAIL = 12;

/** A terminal's name. One that does not fit loses its middle, since commands and paths tend to differ at the end. */
export function Name({ name }: { name: string }): VNode {
  const characters = Array.from(new Intl.Segmenter().segment(name), ({ segment }) => segment);
  if (characters.length <= TAIL) return <span class="title">{name}</span>;
  return (
    <span class="name" title={name}>
      <span class="title">{characters.slice(0, -TAIL).join("")}</span>
      <span>{characters.slice(-TAIL).join("")}</span>
    </span>
  );
}
