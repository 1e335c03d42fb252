import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";

import { jobPath } from "../api/client";
import { useConnection, useLoad } from "../api/hooks";
import type { Job } from "../api/types";
import { Icon } from "../ui/icons";

const NAME = "thumbnail.png";

/** An img element cannot send the token, so the picture is fetched first. */
export function Thumbnail({ job }: { job: Job }): VNode {
  const { api } = useConnection();
  const hash = job.previews.find(({ name }) => name === NAME)?.sha256;
  const blob = useLoad(
    (signal) => (hash ? api.blob(jobPath(job.id, "previews", NAME), signal) : undefined),
    [hash],
  ).value;
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useEffect(() => (url ? () => URL.revokeObjectURL(url) : undefined), [url]);
  return (
    <div class="thumbnail">
      {url ? <img src={url} alt="" /> : <Icon name={job.error ? "warning" : "cube"} />}
    </div>
  );
}
