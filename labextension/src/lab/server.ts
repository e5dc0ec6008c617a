/** Requests to the extension's server side, with Jupyter's own token and XSRF header. */

import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";

const settings = ServerConnection.makeSettings();

function address(route: string): string {
  return URLExt.join(settings.baseUrl, "vibenb", route);
}

export function get<T>(route: string, query: Record<string, string> = {}): Promise<T> {
  return request(`${address(route)}?${new URLSearchParams(query)}`, {});
}

export function post<T>(route: string, body: object): Promise<T> {
  return request(address(route), { method: "POST", body: JSON.stringify(body) });
}

async function request<T>(url: string, init: RequestInit): Promise<T> {
  const response = await ServerConnection.makeRequest(url, init, settings).catch(() => {
    throw new Error("The Jupyter server does not answer. Check that it is still running.");
  });
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Error("The Jupyter server was started before vibenb was installed. Restart it.");
  }
  if (response.status === 403)
    throw new Error("The Jupyter server refuses this page. Reload it, and log in.");
  const body = await response.json();
  if (!response.ok) throw new Error(body.message);
  return body;
}

export function remove(route: string): Promise<null> {
  return request(address(route), { method: "DELETE" });
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
