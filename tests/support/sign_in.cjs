// A person at headless Chromium, who signs in to oidc-provider and writes down the last page.
// Arguments: the path of node_modules, Chromium, the file to write, the URL.
const fs = require("node:fs");

const [modules, executablePath, report, url] = process.argv.slice(2);
const { chromium } = require(require.resolve("playwright-core", { paths: [modules] }));

async function signIn(browser) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.fill("[name=login]", "user");
  await page.fill("[name=password]", "any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  await page.waitForURL(/\/callback\?/);
  return page.innerText("body");
}

async function main() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
  const browser = await chromium.launch({ executablePath, args, chromiumSandbox: false });
  try {
    return await signIn(browser);
  } finally {
    await browser.close();
  }
}

main()
  .catch(String)
  .then((text) => fs.writeFileSync(report, text));
