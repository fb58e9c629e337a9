import {
  auth,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  InsufficientScopeError,
  OAuthError,
  refreshAuthorization,
  SdkHttpError,
  type AuthProvider,
} from "@modelcontextprotocol/client";
import pLimit from "p-limit";
import { messageOf } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { fetchIn, type Fetch } from "../../../model/fetch.js";
import type { OAuthClient } from "../definitions.js";
import { Login, type Credentials } from "./credentials.js";
import type { SettingExpander } from "./settings.js";

/** Other runs wait while one renews a token. */
const RENEWAL_MS = 30_000;

class NoToken extends Error {}

/** A token that has worked cannot be renewed, so no other call can succeed either. */
export class SignInLost extends NoToken {}

/** Whether the server has refused a request's token, and so has done nothing with the request. */
export function isUnauthorized(error: unknown): boolean {
  return (
    error instanceof NoToken ||
    error instanceof InsufficientScopeError ||
    (error instanceof SdkHttpError && error.status === 401)
  );
}

interface TokenSource {
  stored(): Promise<string | undefined>;
  /** The token to use in place of the one that the server has refused with this response. */
  renew(refused: string | undefined, response: Response): Promise<string | undefined>;
}

/** A transport's options that supply a server's access token, and renew it when the server refuses it. They never ask a person. */
export function withTokens(
  fetch: Fetch,
  url: URL,
  oauth: OAuthClient | undefined,
  variables: SettingExpander,
  env: Env,
): { fetch: Fetch; authProvider: AuthProvider } {
  const plain = fetchIn(env);
  const fetchFn: Fetch = (address, init) =>
    plain(address, { ...init, signal: AbortSignal.timeout(RENEWAL_MS) });
  const source =
    oauth?.grant === "client_credentials"
      ? serviceTokens(url, oauth, variables, fetchFn)
      : userTokens(new Login(url, env), fetchFn);
  let token: string | undefined;
  // A renewal may end the token before it, so all the calls that were refused one token share one renewal.
  const sentWith = new WeakMap<Response, string | undefined>();
  const inTurn = pLimit(1);
  return {
    async fetch(address, init) {
      const response = await fetch(address, init);
      sentWith.set(response, new Headers(init?.headers).get("authorization")?.slice("Bearer ".length));
      return response;
    },
    authProvider: {
      token: () =>
        inTurn(async () => {
          token ??= await source.stored();
          if (token) variables.addSecret("MCP_ACCESS_TOKEN", token);
          return token;
        }),
      onUnauthorized: ({ response }) =>
        inTurn(async () => {
          if (sentWith.get(response) === token) token = await source.renew(token, response);
        }).catch((error: unknown) => {
          throw new (token ? SignInLost : NoToken)(`HTTP 401: ${messageOf(error)}`);
        }),
    },
  };
}

/** A client that was registered by hand, with its settings filled in. */
export function clientOf(oauth: OAuthClient | undefined, variables: SettingExpander): Credentials["client"] {
  if (!oauth?.clientId) return undefined;
  return {
    client_id: variables.expand(oauth.clientId),
    client_secret: oauth.clientSecret && variables.expand(oauth.clientSecret, "client_secret"),
    issuer: oauth.issuer && variables.expand(oauth.issuer),
  };
}

function serviceTokens(
  serverUrl: URL,
  oauth: OAuthClient,
  variables: SettingExpander,
  fetchFn: Fetch,
): TokenSource {
  const {
    client_id: clientId = "",
    client_secret: clientSecret = "",
    issuer,
  } = clientOf(oauth, variables) ?? {};
  const provider = new ClientCredentialsProvider({
    clientId,
    clientSecret,
    expectedIssuer: issuer,
    logger: {},
  });
  return {
    stored: async () => undefined,
    async renew(_refused, response) {
      const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
      await auth(provider, { serverUrl, resourceMetadataUrl, scope: oauth.scope ?? scope, fetchFn });
      return provider.tokens()?.access_token;
    },
  };
}

function userTokens(login: Login, fetchFn: Fetch): TokenSource {
  const stored = async (): Promise<string | undefined> => (await login.load())?.tokens?.access_token;
  return {
    stored,
    async renew(refused) {
      if (!(await login.load()))
        throw new Error("run `spexc login` on the program to sign in, or send a key in `headers`");
      await login.exclusively(async () => {
        const credentials = (await login.load()) ?? {};
        // Another run may have renewed it already.
        if (credentials.tokens?.access_token === refused)
          await login.save(await renewed(credentials, fetchFn));
      });
      return await stored();
    },
  };
}

async function renewed(credentials: Credentials, fetchFn: Fetch): Promise<Credentials> {
  const { client, tokens, discovery } = credentials;
  const expired = new Error("the sign-in has expired. Run `spexc login` on the program again");
  if (!client || !discovery || !tokens?.refresh_token) throw expired;
  const fresh = await refreshAuthorization(discovery.authorizationServerUrl, {
    metadata: discovery.authorizationServerMetadata,
    resource: discovery.resourceMetadata?.resource,
    clientInformation: client,
    refreshToken: tokens.refresh_token,
    fetchFn,
  }).catch((error: unknown) => {
    throw error instanceof OAuthError && /^(invalid|unauthorized)_(grant|client)$/.test(error.code)
      ? expired
      : new Error(`the token cannot be renewed: ${messageOf(error)}`);
  });
  return { ...credentials, tokens: fresh };
}
