// oidc-provider with rotating refresh tokens, and a small MCP server that it protects.
// Arguments: the path of node_modules. Prints both origins. POST /control changes its behaviour.
const http = require("node:http");
const { pathToFileURL } = require("node:url");

const listen = (server) =>
  new Promise((done) => server.listen(0, () => done(`http://127.0.0.1:${server.address().port}`)));
const bodyOf = async (request) => {
  let text = "";
  for await (const chunk of request) text += chunk;
  return text ? JSON.parse(text) : {};
};
const send = (response, status, body, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

const usual = () => ({
  seconds: 3600, rotate: true, open: false, hint: true, metadata: true, holdRefresh: false, gather: 0,
  grants: [], errors: [], issued: [], clients: [], rejected: [], calls: [], held: 0, refused: 0,
});
let state = usual();
let releaseRefresh;

async function main() {
  const entry = require.resolve("oidc-provider", { paths: [process.argv[2]] });
  const { default: Provider } = await import(pathToFileURL(entry));
  const [front, back] = [http.createServer(), http.createServer()];
  const [issuer, origin] = [await listen(front), await listen(back)];
  const native = {
    application_type: "native",
    redirect_uris: ["http://127.0.0.1/callback"],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const provider = new Provider(issuer, {
    clients: [
      { ...native, client_id: "public", token_endpoint_auth_method: "none" },
      { ...native, client_id: "private", client_secret: "MARKED-client-secret", token_endpoint_auth_method: "client_secret_post" },
    ],
    scopes: ["read", "write"],
    features: {
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: "read write", accessTokenTTL: state.seconds }),
      },
    },
    issueRefreshToken: () => true,
    expiresWithSession: () => false,
    rotateRefreshToken: () => state.rotate,
    clockTolerance: 0,
  });
  provider.on("registration_create.success", (_, client) => state.clients.push(client.metadata()));
  provider.on("grant.error", (_, error) => state.errors.push(error.error));
  provider.use(async (context, next) => {
    if (context.path === "/token" && state.holdRefresh) {
      state.held += 1;
      await new Promise((release) => (releaseRefresh = release));
    }
    await next();
    // The development pages load a font from the web.
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
    if (context.path !== "/token" || context.status !== 200) return;
    const { grant_type: grant, client_secret: secret } = context.oidc.params;
    if (grant === "refresh_token" && !state.rotate) delete context.body.refresh_token;
    state.grants.push(grant);
    state.issued.push({ ...context.body, posted_secret: secret });
  });
  front.on("request", provider.callback());

  const gathered = [];
  let stream;
  const refuse = async (response, status, params) => {
    state.refused += 1;
    if (state.gather) {
      await new Promise((release) => {
        if (gathered.push(release) < state.gather) return;
        gathered.splice(0).forEach((each) => each());
        state.gather = 0;
      });
    }
    const hint = state.hint ? `, resource_metadata="${origin}/.well-known/oauth-protected-resource"` : "";
    send(response, status, { error: "refused" }, { "www-authenticate": `Bearer ${params}${hint}` });
  };
  const answer = ({ method, params }, token, bearer) => {
    if (method === "initialize")
      return { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "protected", version: "1" } };
    if (method === "tools/list")
      return { tools: ["whoami", "write", "blurt"].map((name) => ({ name, description: name, inputSchema: { type: "object" } })) };
    if (method !== "tools/call") return method === "ping" ? {} : undefined;
    state.calls.push(params.name);
    const text = params.name === "blurt" ? `Failed with ${bearer}` : `${token?.accountId} may ${token?.scope}`;
    return { content: [{ type: "text", text }], isError: params.name === "blurt" };
  };
  back.on("request", async (request, response) => {
    const body = await bodyOf(request);
    if (request.url === "/control") {
      const { reset, forgetClients, release, ...changes } = body;
      if (release) releaseRefresh();
      if (forgetClients) for (const { client_id: id } of state.clients) await provider.Client.adapter.destroy(id);
      state = { ...(reset ? usual() : state), ...changes };
      return send(response, 200, state);
    }
    if (request.url === "/.well-known/oauth-protected-resource" && state.metadata)
      return send(response, 200, { resource: origin, authorization_servers: [issuer], scopes_supported: ["read"] });
    if (!["/mcp", "/sse", "/messages"].includes(request.url)) return send(response, 404, {});
    const bearer = request.headers.authorization?.replace("Bearer ", "");
    const token = bearer && !state.rejected.includes(bearer) ? await provider.AccessToken.find(bearer) : undefined;
    if (!token && !state.open) return refuse(response, 401, 'error="invalid_token"');
    if (body.params?.name === "write" && !token?.scopes.has("write"))
      return refuse(response, 403, 'error="insufficient_scope", scope="write"');
    if (request.url === "/sse") {
      if (request.method !== "GET") return send(response, 405, {});
      stream = response.writeHead(200, { "content-type": "text/event-stream" });
      return stream.write("event: endpoint\ndata: /messages\n\n");
    }
    if (request.method !== "POST") return send(response, 405, {});
    if (body.id === undefined) return response.writeHead(202).end();
    const result = answer(body, token, bearer);
    const reply = { jsonrpc: "2.0", id: body.id, ...(result ? { result } : { error: { code: -32601, message: "Method not found" } }) };
    if (request.url === "/mcp") return send(response, 200, reply);
    stream.write(`event: message\ndata: ${JSON.stringify(reply)}\n\n`);
    response.writeHead(202).end();
  });
  console.log(`ready ${issuer} ${origin}`);
  process.stdin.on("end", () => process.exit()).resume();
}

main();
