// Small parts that several views use.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";

import { Icon, type IconName } from "./icons";

interface Parent {
  children?: ComponentChildren;
}

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }): VNode {
  const { icon, label, onClick } = props;
  return (
    <button type="button" class="plain square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

/** One of a few choices, as values and their names. */
export function Segments<T extends string>(props: {
  label: string;
  choices: (readonly [T, string])[];
  value: string;
  onChange: (value: T) => void;
}): VNode {
  const group = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={props.label}>
      {props.choices.map(([value, name]) => (
        <label key={value}>
          <input
            type="radio"
            name={group}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {name}
        </label>
      ))}
    </div>
  );
}

export function Chip(props: Parent & { on: boolean; onChange: (on: boolean) => void }): VNode {
  return (
    <label class="chip">
      <input type="checkbox" checked={props.on} onChange={() => props.onChange(!props.on)} />
      {props.children}
    </label>
  );
}

export function Select(props: {
  label: string;
  choices: (readonly [string, string])[];
  value: string;
  onChange: (value: string) => void;
}): VNode {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      {props.choices.map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Slider(props: {
  label: string;
  /** The least, the most and the step. */
  range: [number, number, number];
  value: number;
  shown: string;
  onChange: (value: number) => void;
}): VNode {
  const [min, max, step] = props.range;
  return (
    <label class="slider">
      <span>{props.label}</span>
      <input
        type="range"
        aria-label={props.label}
        aria-valuetext={props.shown}
        {...{ min, max, step }}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.valueAsNumber)}
      />
      <span class="shown">{props.shown}</span>
    </label>
  );
}

export function ExposureSlider(props: { stops: number; onChange: (stops: number) => void }): VNode {
  const { stops, onChange } = props;
  const shown = `${stops < 0 ? "−" : "+"}${Math.abs(stops).toFixed(1)}`;
  return <Slider label="Exposure" range={[-8, 8, 0.1]} value={stops} {...{ shown, onChange }} />;
}

export function FileButton(
  props: Parent & { picks?: "files" | "folder"; onFiles: (files: File[]) => void },
): VNode {
  return (
    <label class="button">
      {props.children}
      <input
        type="file"
        multiple={props.picks === "files"}
        {...{ webkitdirectory: props.picks === "folder" }}
        onChange={({ currentTarget }) => {
          props.onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </label>
  );
}

/** A button for what cannot be undone. */
export function ConfirmButton(props: {
  label: string;
  verb: string;
  question: string;
  onConfirm: () => void;
}): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [asking, setAsking] = useState(false);
  useEffect(() => dialog.current?.showModal(), [asking]);
  return (
    <>
      <IconButton icon="trash" label={props.label} onClick={() => setAsking(true)} />
      {asking && (
        <dialog ref={dialog} aria-label={props.label} onClose={() => setAsking(false)}>
          <p>{props.question}</p>
          <form method="dialog" class="row">
            <button>Keep it</button>
            <button class="danger" onClick={props.onConfirm}>
              {props.verb}
            </button>
          </form>
        </dialog>
      )}
    </>
  );
}

export function Code({ text, label }: { text: string; label: string }): VNode {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string | null>(null);
  // navigator.clipboard is missing on plain HTTP, which is how most farms are reached.
  const copy = (): void => {
    if (block.current) getSelection()?.selectAllChildren(block.current);
    if (document.execCommand("copy")) setCopied(text);
  };
  return (
    <div class="code">
      <pre ref={block} tabIndex={0} role="group" aria-label={label}>
        {text}
      </pre>
      <IconButton icon={copied === text ? "check" : "copy"} label="Copy" onClick={copy} />
    </div>
  );
}

export function Empty(props: Parent & { icon: IconName; title: string }): VNode {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <div class="muted">{props.children}</div>
    </div>
  );
}

export function Busy({ children }: Parent): VNode {
  return (
    <p class="busy" role="status">
      {children}
    </p>
  );
}
