// Each view's URL is a fragment, such as #/jobs/ID/images?image=ao_0.png.
import { useLayoutEffect, useState } from "preact/hooks";

export interface Route {
  path: string[];
  query: URLSearchParams;
}

type Query = Record<string, string | null | undefined>;

function read(): Route {
  const [, path = "", query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path.split("/"), query: new URLSearchParams(query) };
}

/** Empty values are left out. */
export function queryText(query: Query): string {
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]);
  return pairs.length ? `?${new URLSearchParams(pairs).toString()}` : "";
}

export function link(path: string, query: Query = {}): string {
  return `#/${path}${queryText(query)}`;
}

/** The present view with another query. */
export function linkWith(changes: Query): string {
  const { path, query } = read();
  return link(path.join("/"), { ...Object.fromEntries(query), ...changes });
}

/** Adds no step for the Back button. */
export function setQuery(changes: Query): void {
  history.replaceState(null, "", linkWith(changes));
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(read);
  useLayoutEffect(() => {
    const update = (): void => setRoute(read());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

export function useTitle(title: string): void {
  useLayoutEffect(() => void (document.title = `${title} · bakefarm`), [title]);
}
