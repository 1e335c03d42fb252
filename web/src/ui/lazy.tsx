import type { FunctionComponent } from "preact";

import { useLoad } from "../api/hooks";
import { Busy, Empty } from "./controls";

/** A component whose code is fetched when it is first shown. */
export function lazy<P extends object>(
  load: () => Promise<FunctionComponent<P>>,
): FunctionComponent<P> {
  return function Lazy(props) {
    // A browser remembers a failed import, so only a reload helps.
    const { value: Loaded, loading } = useLoad(() => load().catch(() => null), []);
    if (Loaded) return <Loaded {...props} />;
    return (
      <div class="blank">
        {loading ? (
          <Busy>Loading the viewer…</Busy>
        ) : (
          <Empty icon="warning" title="The viewer did not load">
            <button onClick={() => location.reload()}>Reload the page</button>
          </Empty>
        )}
      </div>
    );
  };
}
