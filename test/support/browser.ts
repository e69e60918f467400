import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { execute, installedCopies, isRoot, Unavailable } from "../servers/programs.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const installed = () => process.env.DATADIFF_TEST_CHROMIUM ?? NAMES.flatMap((name) => installedCopies(name))[0];

/** An installed Chromium. In CI, Debian's is installed if there is none. */
async function findChromium(): Promise<string> {
  if (!installed() && process.env.CI && isRoot && installedCopies("apt-get").length > 0) {
    // Test files run side by side, and two of them may want it.
    const install =
      "command -v chromium || (apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core)";
    await execute("flock", ["/var/lock/datadiff-test-chromium", "sh", "-c", install], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
      maxBuffer: 1 << 26,
    });
  }
  const path = installed();
  if (!path) throw new Unavailable("there is no chromium on the PATH, nor in DATADIFF_TEST_CHROMIUM");
  return path;
}

/** No name resolves, so that neither a page nor the browser's own services can reach past loopback. */
export const launchChromium = async (downloadsPath?: string): Promise<Browser> =>
  chromium.launch({
    downloadsPath,
    executablePath: await findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });

/** Over WebDriver BiDi, which an installed Firefox speaks. It resolves no name, and sends no telemetry. */
export async function launchFirefox(downloadsPath?: string): Promise<Browser> {
  const [executablePath] = ["firefox-esr", "firefox"].flatMap((name) => installedCopies(name));
  if (!executablePath) throw new Unavailable("there is no firefox on the PATH");
  // An older Playwright: the current one needs a command that Firefox ESR lacks.
  const { firefox } = await import("playwright-bidi");
  return firefox.launch({
    downloadsPath,
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "datareporting.policy.dataSubmissionEnabled": false,
      "datareporting.healthreport.uploadEnabled": false,
      "toolkit.telemetry.enabled": false,
    },
  });
}

export interface Tab {
  readonly page: Page;
  /** Uncaught errors, errors on the console, and dialogs. */
  readonly problems: string[];
  /** Every address that the page asked for. */
  readonly requests: string[];
}

/** A browser for the tests of the calling file or `describe`. Without one they are skipped, or fail under CI=true. */
export function useBrowser(launch = launchChromium) {
  let browser: Browser | Unavailable;
  let downloads = "";
  beforeAll(async () => {
    downloads = mkdtempSync(join(tmpdir(), "datadiff-test-"));
    browser = await launch(downloads).catch((error) => {
      if (error instanceof Unavailable && !process.env.CI) return error;
      throw error;
    });
  }, 400_000);
  beforeEach(({ skip }) => {
    if (browser instanceof Unavailable) skip(browser.message);
  });
  afterAll(async () => {
    if (!(browser instanceof Unavailable)) await browser?.close();
    rmSync(downloads, { recursive: true, force: true });
  });
  return {
    /** The text of each file that was downloaded. Firefox sends no event for one that a script made. */
    downloaded: () => readdirSync(downloads).map((name) => readFileSync(join(downloads, name), "utf8")),
    async open(url: string, options?: BrowserContextOptions): Promise<Tab> {
      const page = await (browser as Browser).newPage({ viewport: { width: 1200, height: 900 }, ...options });
      page.setDefaultTimeout(120_000);
      const tab: Tab = { page, problems: [], requests: [] };
      page.on("pageerror", (error) => tab.problems.push(error.message));
      page.on("console", (message) => message.type() === "error" && tab.problems.push(message.text()));
      page.on("dialog", (dialog) => tab.problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
      page.on("request", (request) => tab.requests.push(request.url()));
      await page.goto(url);
      return tab;
    },
  };
}
