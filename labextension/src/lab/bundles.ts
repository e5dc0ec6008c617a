/** The components come from the Python package, so that they always match the server that answers them. */
import { get } from "./server";

export interface Bundles {
  lab: typeof import("./drawing");
  history: typeof import("../history");
}

const loaded = new Map<string, Promise<unknown>>();

export function bundle<Name extends keyof Bundles>(name: Name): Promise<Bundles[Name]> {
  if (!loaded.has(name)) {
    const loading = load(name);
    loaded.set(name, loading);
    loading.catch(() => loaded.delete(name));
  }
  return loaded.get(name) as Promise<Bundles[Name]>;
}

async function load(name: string): Promise<unknown> {
  const { js, css } = await get<{ js: string; css: string }>(`bundles/${name}`);
  document.head.append(Object.assign(document.createElement("style"), { textContent: css }));
  const address = URL.createObjectURL(new Blob([js], { type: "text/javascript" }));
  return import(/* webpackIgnore: true */ address).finally(() => URL.revokeObjectURL(address));
}
