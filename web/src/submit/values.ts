// Settings as the form holds and sends them: a text for each dotted key.
import type { Setting, Settings } from "../api/types";

export type Texts = Record<string, string>;

export function settingText(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "string") return value;
  const isBare = (item: unknown): boolean =>
    typeof item === "number" || (typeof item === "string" && /^\w+$/.test(item));
  return Array.isArray(value) && value.every(isBare) ? value.join(",") : JSON.stringify(value);
}

function flatten(settings: object, prefix = ""): [string, unknown][] {
  return Object.entries(settings).flatMap(([key, value]: [string, unknown]) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? flatten(value, `${prefix}${key}.`)
      : [[prefix + key, value] as [string, unknown]],
  );
}

/** From nested or dotted keys, in the table's order. Values that say nothing are left out. */
export function settingTexts(settings: Settings, table: Setting[]): Texts {
  const values = new Map(flatten(settings));
  const pairs = table.map(({ key }) => [key, settingText(values.get(key))] as const);
  return Object.fromEntries(pairs.filter(([, text]) => text));
}

export function defaultText(setting: Setting, target: string | undefined): string {
  return settingText(setting.target_defaults?.[target ?? ""] ?? setting.default);
}
