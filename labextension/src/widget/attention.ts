import type { KernelMessage } from "@jupyterlab/services";
import type { Transport } from "../components/transport";
import type { Model } from "./comm";

const ACTED = "vibenb:acted";
const RETRY_MS = 300;

/**
 * Tells a review to look at the store: when it comes into sight or under the pointer, after a cell has run,
 * and when another review on the page has acted.
 * Polling would keep the kernel from ever being idle, and a request to a busy one would only wait.
 */
export function attentive(transport: Transport, root: HTMLElement, model: Model): Transport {
  const { kernel } = model.widget_manager;
  return {
    async request(request, onStage) {
      const reply = await transport.request(request, onStage);
      if ("result" in reply && Object.hasOwn(Object(reply.result), "message"))
        window.dispatchEvent(new CustomEvent(ACTED, { detail: root }));
      return reply;
    },
    subscribe(listener) {
      let inSight = false;
      let timer: number | undefined;
      const attend = () => {
        clearTimeout(timer);
        if (inSight && kernel?.status === "busy") timer = setTimeout(attend, RETRY_MS);
        else if (inSight) listener({ event: "attended" });
      };
      const observer = new IntersectionObserver((entries) => {
        inSight = Boolean(entries.at(-1)?.isIntersecting);
        attend();
      });
      const afterCell = (_: unknown, { content, parent_header }: KernelMessage.IIOPubMessage) => {
        const idle = "execution_state" in content && content.execution_state === "idle";
        if (idle && "msg_type" in parent_header && parent_header.msg_type === "execute_request") attend();
      };
      const listening = new AbortController();
      const { signal } = listening;
      observer.observe(root);
      kernel?.iopubMessage?.connect(afterCell);
      root.addEventListener("pointerenter", attend, { signal });
      window.addEventListener("focus", attend, { signal });
      window.addEventListener(ACTED, (event) => (event as CustomEvent).detail === root || attend(), {
        signal,
      });
      const unsubscribe = transport.subscribe(listener);
      return () => {
        clearTimeout(timer);
        observer.disconnect();
        kernel?.iopubMessage?.disconnect(afterCell);
        listening.abort();
        unsubscribe();
      };
    },
  };
}
