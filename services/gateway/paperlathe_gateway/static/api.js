// Talking to the gateway. The token goes in a header, so it is never in a URL or a cookie.

const TOKEN = "paperlathe-token";
const LONGEST_PAUSE = 5000;

export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN),
  set: (value, remember) => (remember ? localStorage : sessionStorage).setItem(TOKEN, value),
  forget() {
    sessionStorage.removeItem(TOKEN);
    localStorage.removeItem(TOKEN);
  },
};

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return !this.status || this.status === 429 || this.status >= 500;
  }
}

async function send(route, { headers = {}, json, ...options } = {}) {
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  if (json) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(json);
  }
  const response = await fetch(`v1/${route}`, { ...options, headers }).catch(() => {
    throw new Refusal("The gateway does not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.detail ?? `The gateway answered ${response.status}.`, response.status);
}

export const get = async (route) => (await send(route)).json();

export async function post(route, body = {}) {
  const isForm = body instanceof FormData;
  // Only a request that announces data or a repository may be as large as those are.
  const large = isForm && ["data", "repository"].find((name) => body.has(name));
  const query = large ? `?${large}=true` : "";
  return (await send(route + query, { method: "POST", [isForm ? "body" : "json"]: body })).json();
}

export const erase = (route) => send(route, { method: "DELETE" });

export const jobRoute = (id, ...parts) =>
  ["jobs", ...[id, ...parts].map(encodeURIComponent)].join("/");

/** Saved as bytes of no known type, so that the browser never opens generated HTML or SVG. */
export async function download(route, name) {
  const bytes = await (await send(route)).arrayBuffer();
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As a data URL, which unlike a blob URL does not share this page's origin. */
export async function pictureUrl(route) {
  const blob = await (await send(route)).blob();
  const type = /\.svg$/i.test(route) ? "image/svg+xml" : blob.type;
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([blob], { type }));
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Repeat an action through an outage, which the header shows, until the signal stops it. */
export async function persist(signal, action) {
  const banner = document.getElementById("connection");
  for (let wait = 250; !signal.aborted; wait = Math.min(wait * 2, LONGEST_PAUSE)) {
    try {
      return await action(() => (banner.hidden = true));
    } catch (error) {
      if (signal.aborted) break;
      if (!error.mayPass) throw error;
      banner.hidden = false;
      await pause(wait);
    }
  }
  banner.hidden = true;
}

/** Hand over each of a job's events once, in batches. EventSource cannot send a token. */
export function follow(id, signal, receive) {
  let after = 0;
  return persist(signal, async (connected) => {
    const headers = { "Last-Event-ID": String(after) };
    const response = await send(`${jobRoute(id, "events")}?all_types=true`, { headers, signal });
    connected();
    if (response.status === 204) return;
    for await (const records of batches(response)) {
      after = records.at(-1).seq;
      receive(records);
      if (["finished", "deleted"].includes(records.at(-1).event.type)) return;
    }
    throw new Refusal("The stream ended early.");
  });
}

async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    const data = lines.filter((line) => line.startsWith("data:"));
    if (data.length) yield data.map((line) => JSON.parse(line.slice("data:".length)));
  }
}
