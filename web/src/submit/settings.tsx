// The form's fields, made from the farm's table of settings.
import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Setting } from "../api/types";
import { Chip, Segments, Select } from "../ui/controls";
import { formatWord } from "../ui/format";
import { defaultText, type Texts } from "./values";

const FIRST = ["outputs", "quality", "target"];
const NAMES: Record<string, string> = {
  ao: "Ambient occlusion",
  gi2d: "2D light",
  lightgrid: "Light grid",
  shadowmap: "Shadow maps",
  shadowmask: "Shadow mask",
  threejs: "three.js",
};
/** What a field of each type shows while it is empty and has no default. */
const EXAMPLES: Record<string, string> = {
  color: "r, g, b",
  patterns: "Wall*, Floor",
  points: "[[0, 1, 0]]",
  rules: '[{"match": "Wall*"}]',
  text: "none",
};

const nameOf = (word: string): string => NAMES[word] ?? formatWord(word);
const groupOf = ({ key }: Setting): string => /^(\w+)\./.exec(key)?.[1] ?? "general";

interface Form {
  /** What the user has set, which is all that is sent. */
  changed: Texts;
  /** What a settings file says. */
  fromFile: Texts;
  onChange: (key: string, text: string) => void;
}

function Field({ setting, form }: { setting: Setting; form: Form }): VNode {
  const { key, type } = setting;
  const target = form.changed.target ?? form.fromFile.target;
  const usual = form.fromFile[key] ?? defaultText(setting, target);
  const value = form.changed[key] ?? usual;
  const choose = (text: string): void => form.onChange(key, text === usual ? "" : text);
  const choices = (setting.choices ?? []).map((choice) => [choice, nameOf(choice)] as const);
  if (type === "choices") {
    const isAuto = (text: string): boolean => text === "" || text === "auto";
    const chosen = value.split(",");
    // What the farm would have picked for a level stays picked.
    const kept = (choice: string): string[] =>
      isAuto(value) && !["lightmap", "gi2d"].includes(choice) ? ["lightmap"] : chosen;
    const toggled = (choice: string): string =>
      choices
        .flatMap(([other]) => (kept(choice).includes(other) !== (other === choice) ? other : []))
        .join(",");
    return (
      <div class="row" role="group" aria-label={key}>
        {isAuto(usual) && (
          <Chip on={isAuto(value)} onChange={() => choose("")}>
            Automatic
          </Chip>
        )}
        {choices.map(([choice, name]) => (
          <Chip key={choice} on={chosen.includes(choice)} onChange={() => choose(toggled(choice))}>
            {name}
          </Chip>
        ))}
      </div>
    );
  }
  if (type === "choice") {
    const Chooser = FIRST.includes(key) ? Segments : Select;
    return <Chooser label={key} choices={choices} value={value} onChange={choose} />;
  }
  if (type === "boolean") {
    const both = [["false", "Off"] as const, ["true", "On"] as const];
    return <Segments label={key} choices={both} value={value} onChange={choose} />;
  }
  return (
    <input
      type="text"
      aria-label={key}
      spellcheck={false}
      placeholder={usual || (EXAMPLES[type] ?? "auto")}
      value={form.changed[key] ?? ""}
      onInput={(event) => form.onChange(key, event.currentTarget.value)}
    />
  );
}

function Group({ name, rows, form }: { name: string; rows: Setting[]; form: Form }): VNode {
  const count = rows.filter(({ key }) => key in form.changed || key in form.fromFile).length;
  return (
    <details>
      <summary>
        {nameOf(name)}
        {count > 0 && <span class="badge running">{count} set</span>}
      </summary>
      <Rows rows={rows} form={form} />
    </details>
  );
}

function Rows({ rows, form }: { rows: Setting[]; form: Form }): VNode {
  return (
    <>
      {rows.map((setting) => (
        <div key={setting.key} class="setting">
          <div>
            <code>{setting.key}</code>
            <p class="muted">{setting.help}</p>
          </div>
          <Field setting={setting} form={form} />
        </div>
      ))}
    </>
  );
}

export function SettingsForm({ table, ...form }: Form & { table: Setting[] }): VNode {
  const [search, setSearch] = useState("");
  const rest = table.filter(({ key }) => !FIRST.includes(key));
  const found = rest.filter(({ key, help }) =>
    `${key} ${help}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <section class="card essentials" aria-label="Main settings">
        {FIRST.flatMap((first) => table.filter(({ key }) => key === first)).map((setting) => (
          <div key={setting.key}>
            <h2>{nameOf(setting.key)}</h2>
            <p class="muted">{setting.help}</p>
            <Field setting={setting} form={form} />
          </div>
        ))}
      </section>
      <section class="card more" aria-label="More settings">
        <header>
          <h2>More settings</h2>
          <input
            type="search"
            aria-label="Find a setting"
            placeholder="Find a setting"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
        </header>
        <div>
          {search ? (
            <Rows rows={found} form={form} />
          ) : (
            [...new Set(rest.map(groupOf))].map((name) => (
              <Group
                key={name}
                name={name}
                rows={rest.filter((row) => groupOf(row) === name)}
                form={form}
              />
            ))
          )}
          {search && found.length === 0 && <p class="muted">No setting matches.</p>}
        </div>
      </section>
    </>
  );
}
