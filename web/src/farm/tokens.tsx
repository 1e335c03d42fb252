import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useConnection, useGet } from "../api/hooks";
import type { Identity, Token } from "../api/types";
import { queryText } from "../route";
import { useAction } from "../ui/action";
import { Code, ConfirmButton, Select } from "../ui/controls";
import { formatTime, formatWord } from "../ui/format";

const ROLES = ["viewer", "submitter", "admin"];

export function Tokens({ identity }: { identity: Identity }): VNode {
  const { api } = useConnection();
  const { value, reload } = useGet<{ tokens: Token[] }>("tokens");
  const { busy, failure, run } = useAction();
  const [name, setName] = useState("");
  const [role, setRole] = useState("submitter");
  const [made, setMade] = useState<(Token & { token: string }) | null>(null);
  const create = async (): Promise<void> => {
    setMade(await api.post("tokens", { name, role }));
    setName("");
    reload();
  };
  const revoke = async ({ name, project }: Token): Promise<void> => {
    await api.delete(`tokens/${encodeURIComponent(name)}${queryText({ project })}`);
    setMade(null);
    reload();
  };
  const isOwn = (token: Token): boolean =>
    token.name === identity.name && token.project === identity.project;
  return (
    <section class="card" aria-label="Tokens">
      <header>
        <h2>Tokens</h2>
        <form
          class="row"
          onSubmit={(event) => {
            event.preventDefault();
            run(create);
          }}
        >
          <input
            type="text"
            required
            aria-label="The new token's name"
            placeholder="Who or what is it for?"
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
          <Select
            label="The new token's role"
            choices={[...ROLES, ...(identity.operator ? ["worker"] : [])].map((choice) => [
              choice,
              formatWord(choice),
            ])}
            value={role}
            onChange={setRole}
          />
          <button disabled={busy}>Create token</button>
        </form>
      </header>
      {failure}
      {made && (
        <div class="notice" role="status">
          <p>
            Copy the token for <strong>{made.name}</strong> now. It is not shown again.
          </p>
          <Code label="The new token" text={made.token} />
        </div>
      )}
      <table>
        <thead>
          <tr>
            <th>Name</th>
            <th>Role</th>
            <th>Created</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {value?.tokens.map((token) => (
            <tr key={`${token.project}/${token.name}`}>
              <td class="wide">
                <strong>{token.name}</strong>
              </td>
              <td>
                {formatWord(token.role)} <span class="muted">of {token.project}</span>
              </td>
              <td class="muted">{formatTime(token.created_at)}</td>
              <td>
                {isOwn(token) ? (
                  <span class="badge">Yours</span>
                ) : (
                  <ConfirmButton
                    label={`Revoke ${token.name}`}
                    verb="Revoke"
                    question={`Revoke ${token.name}? Whoever uses it is locked out at once.`}
                    onConfirm={() => run(() => revoke(token))}
                  />
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
