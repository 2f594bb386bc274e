import {
  Brain,
  ChevronDown,
  Cpu,
  Globe,
  GlobeOff,
  Hourglass,
  ListChecks,
  type LucideIcon,
  Shield,
  Sparkles,
} from "lucide-preact";
import type { VNode } from "preact";
import type { ConfigOption, SettingChange, Usage } from "../net/api.gen.ts";
import type { Chat } from "../state/chat.ts";
import { grouped } from "../text/format.ts";
import { choiceName, inForce } from "../text/options.ts";

const icons: Record<string, LucideIcon> = {
  mode: Sparkles,
  model: Cpu,
  effort: Brain,
  access: Shield,
  network: Globe,
  plan: ListChecks,
};

/** The order in which they stand. */
const order = ["mode", "plan", "model", "effort", "access", "network"];

/** The values that need no words where room is short. */
const usual: Record<string, string> = { model: "default", effort: "default", network: "off", plan: "off" };

function iconOf(id: string, value: string): LucideIcon {
  return id === "network" && value === "off" ? GlobeOff : (icons[id] ?? Sparkles);
}

function PlanToggle({ chat, option }: { chat: Chat; option: ConfigOption }): VNode {
  const on = option.currentValue === "on";
  const kept = inForce(option);
  return (
    <button
      type="button"
      class={kept ? "picker risky" : on ? "picker" : "picker usual"}
      aria-label={option.name}
      aria-pressed={on}
      title={kept ? `The running turn keeps ${choiceName(option, kept)}` : option.options[0]?.description}
      disabled={!chat.live.value}
      onClick={() => chat.setOption(option.id, on ? "off" : "on")}
    >
      {kept ? <Hourglass /> : <ListChecks />}
      <span>Plan</span>
    </button>
  );
}

/** A native select under its label, so that a phone shows its own. `fixed` says why it cannot be changed. */
function Picker({ chat, option, fixed }: { chat: Chat; option: ConfigOption; fixed?: string }): VNode {
  const { id, name, currentValue, options } = option;
  const kept = inForce(option);
  const Icon = kept ? Hourglass : iconOf(id, currentValue);
  const current = options.find(({ value }) => value === currentValue);
  const named = (value: string) => options.find((choice) => choice.value === value)?.name ?? value;
  const description = kept ? `The running turn keeps ${choiceName(option, kept)}` : (fixed ?? current?.description);
  const label = id === "effort" && currentValue !== "default" ? named(currentValue) : choiceName(option, currentValue);
  const look = kept || currentValue === "full" ? " risky" : usual[id] === currentValue ? " usual" : "";
  return (
    <div class={`picker${look}`}>
      <Icon />
      <span>{kept ? `${named(kept)} → ${named(currentValue)}` : label}</span>
      {!fixed && <ChevronDown class="caret" />}
      <select
        aria-label={name}
        title={[name, description].filter(Boolean).join(": ")}
        value={currentValue}
        disabled={!chat.live.value || Boolean(fixed)}
        onChange={({ currentTarget: select }) => {
          chat.setOption(id, select.value);
          select.value = currentValue; // until the log says otherwise
        }}
      >
        {options.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {choice.name}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Options({ chat }: { chat: Chat }): VNode {
  const { options } = chat.state.value;
  const full = options.some(({ id, currentValue }) => id === "access" && currentValue === "full");
  return (
    <div class="options">
      {options
        .toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id))
        .map((option) =>
          option.id === "plan" ? (
            <PlanToggle key={option.id} chat={chat} option={option} />
          ) : (
            <Picker
              key={option.id}
              chat={chat}
              option={option}
              fixed={full && option.id === "network" ? "Full access always has the network" : undefined}
            />
          ),
        )}
    </div>
  );
}

/** The timeline's row for settings that were changed one after the other. */
export function SettingsMark({ changes }: { changes: SettingChange[] }): VNode {
  return (
    <p class="settings-mark">
      {changes.map(({ configId, name, value, valueName }) => {
        const Icon = iconOf(configId, value);
        return (
          <span key={configId}>
            <Icon />
            {name}: <b>{valueName}</b>
          </span>
        );
      })}
    </p>
  );
}

export function ContextUse({ usage: { used, size, cost } }: { usage: Usage }): VNode {
  const percent = size > 0 ? Math.min(100, Math.round((100 * used) / size)) : 0;
  const label = `Context: ${grouped(used)} of ${grouped(size)} tokens${cost ? `, ${cost.amount.toFixed(2)} ${cost.currency}` : ""}`;
  return (
    <span class="context" role="img" aria-label={label} title={label}>
      <i style={{ "--used": `${percent}%` }} />
      {percent < 1 && used > 0 ? "<1" : percent}%<span>context</span>
    </span>
  );
}
