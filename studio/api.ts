const TOKEN = new URLSearchParams(location.search).get("access_token") ?? "";

/** The server refused a request. The message is for the user. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

type Query = Record<string, string | undefined>;

/** An address with the token in it, for what cannot send a header: a worker, an image, an `EventSource`. */
export function urlOf(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams([...given, ["access_token", TOKEN]])}`;
}

export function get<Reply>(route: string, query: Query = {}): Promise<Reply> {
  return request(urlOf(`/api/${route}`, query));
}

export function send<Reply>(method: "POST" | "PUT", route: string, body: unknown): Promise<Reply> {
  const headers = { "Content-Type": "application/json" };
  return request(urlOf(`/api/${route}`), { method, headers, body: JSON.stringify(body) });
}

async function request<Reply>(url: string, init?: RequestInit): Promise<Reply> {
  const unanswered = (): never => {
    throw new ApiError(0, "The studio's server does not answer.");
  };
  const response = await fetch(url, init).catch(unanswered);
  if (response.ok) return await response.json().catch(unanswered);
  if (response.status === 401)
    throw new ApiError(
      401,
      "The studio was started again, and works only at the new address that it printed.",
    );
  const { detail = response.statusText }: { detail?: string } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, detail);
}
