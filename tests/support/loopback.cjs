// Preloaded into Node test servers, several of which would listen on every interface.
const fs = require("node:fs");
const net = require("node:net");

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...given) {
  const port = typeof given[0] === "object" && given[0] ? given[0].port : given[0];
  if (port === undefined || Number.isNaN(Number(port))) return listen.apply(this, given);
  // Binding a handle keeps the call synchronous; passing a host would not.
  const handle = net._createServerHandle("127.0.0.1", Number(port), 4);
  return listen.call(this, handle, ...given.filter((each) => typeof each === "function"));
};

const realFetch = globalThis.fetch;
globalThis.fetch = (target, options) => {
  const { hostname } = new URL(target.url ?? target);
  return ["127.0.0.1", "localhost", "[::1]"].includes(hostname)
    ? realFetch(target, options)
    : Promise.reject(new Error(`The tests stay on loopback, and ${hostname} is not.`));
};

// The conformance suite imports this function of Node 22, for a command that we do not run.
if (!fs.globSync && /conformance/.test(process.argv[1] ?? "")) {
  const asModule = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const shim = asModule('export * from "node:fs"; export const globSync = null;');
  require("node:module").register(
    asModule(`export const resolve = (name, context, next) =>
      next(name === "fs" && context.parentURL.includes("/conformance/") ? "${shim}" : name);`),
  );
}
