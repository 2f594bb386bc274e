import { SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { TerminalQuestion as Question, TerminalChoice } from "../net/api.gen.ts";
import { href } from "../state/route.ts";
import { report } from "../state/toast.ts";
import { useComputer } from "./useComputer.ts";
import { DOUBLE_TAP_MS } from "./useTapPause.ts";

interface Props {
  terminalId: string;
  question: Question;
}

/** An answered question leaves the list, and another terminal's may slide under the finger. */
let lastAnswerAt = -Infinity;

function Label({ choice }: { choice: TerminalChoice }): VNode {
  return (
    <span>
      {choice.label}
      {choice.detail && <small>{choice.detail}</small>}
    </span>
  );
}

/** What a terminal's agent asks, with a button for each choice. It must be keyed by the question's id. */
export function TerminalQuestion({ terminalId, question }: Props): VNode {
  const { id: computer, connection } = useComputer();
  const { questionId, text, subject, partial, choices } = question;
  // A tap that was meant for what lay here a moment ago must not answer this unseen.
  const [stage, setStage] = useState<"new" | "open" | "answered">("new");
  useEffect(() => {
    const timer = setTimeout(() => setStage("open"), DOUBLE_TAP_MS);
    return () => clearTimeout(timer);
  }, []);
  const answer = (choice: number) => {
    if (performance.now() - lastAnswerAt < DOUBLE_TAP_MS) return;
    lastAnswerAt = performance.now();
    setStage("answered");
    connection.call("_bridge/terminal/answer", { terminalId, questionId, choice }).catch((error) => {
      report(error);
      setStage("open");
    });
  };
  const terminal = href({ computer, terminal: terminalId });
  return (
    <section class="terminal-question" aria-label={text || "Question"}>
      {text && <b>{text}</b>}
      {subject && <pre>{subject}</pre>}
      {partial && (
        <p>
          This may not show all that is asked. <a href={terminal}>Open the terminal</a>
        </p>
      )}
      {choices.map((choice, index) =>
        choice.needsTerminal ? (
          <a key={index} class="button" href={terminal}>
            <Label choice={choice} />
            <SquareTerminal aria-label="in the terminal" />
          </a>
        ) : (
          <button
            key={index}
            type="button"
            class="button"
            disabled={stage !== "open" || connection.outOfReach.value}
            onClick={() => answer(index)}
          >
            <Label choice={choice} />
          </button>
        ),
      )}
    </section>
  );
}
