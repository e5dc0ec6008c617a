import { useEffect, useState } from "preact/hooks";
import { ask, type Transport } from "../components/transport";
import type { Request } from "../generated";

/** Ask again whenever the request or `version` changes. The last reply stays while the next is on its way. */
export function useReply<T>(transport: Transport, request: Request | null, version?: unknown, first?: T) {
  const text = request && JSON.stringify(request);
  const [state, setState] = useState<{ data?: T; error?: string }>({ data: first });
  useEffect(() => {
    if (!text) return;
    let wanted = true;
    ask<T>(transport, JSON.parse(text)).then(
      (data) => wanted && setState({ data }),
      (error: Error) => wanted && setState(({ data }) => ({ data, error: error.message })),
    );
    return () => {
      wanted = false;
    };
  }, [transport, text, version]);
  return state;
}
