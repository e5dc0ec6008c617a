import type { Request, RunView } from "../generated";
/** How components reach Python. A kernel's comm, HTTP and a page's own data each implement it. */

/** Each kind of request, less the fields that a component further up adds. */
export type Without<Kind, Fields extends string> = Kind extends unknown ? Omit<Kind, Fields> : never;

export type Reply = { result: unknown } | { error: string };

export type Pushed =
  /** The run or the store has changed. `view` is the first page of the first part, where that is at hand. */
  | { event: "changed"; view?: RunView }
  /** The reviewer has turned to this view, and the store may have changed meanwhile. */
  | { event: "attended" }
  /** A request has waited too long, for this reason; with none, answers come again. */
  | { event: "stalled"; reason: string | undefined }
  /** Nothing will answer any more, for this reason. */
  | { event: "closed"; reason: string };

/** What a bulk edit is doing, for how many so far, and of how many. */
export type Stage = [doing: string, done: number, total: number];
export type OnStage = (stage: Stage) => void;

export interface Transport {
  /** Resolves with what `Session.answer` returned, and rejects if it could not be reached. */
  request(request: Request, onStage?: OnStage): Promise<Reply>;
  /** Returns the function that unsubscribes. */
  subscribe(listener: (pushed: Pushed) => void): () => void;
}

export async function ask<T>(transport: Transport, request: Request, onStage?: OnStage): Promise<T> {
  const reply = await transport.request(request, onStage);
  if ("error" in reply) throw new Error(reply.error);
  return reply.result as T;
}
