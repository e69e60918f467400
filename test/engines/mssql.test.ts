import { chmodSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { connect } from "../../adapters/mssql/connection.js";
import { authentication } from "../../adapters/mssql/login.js";
import { parseUri } from "../../conf/uri.js";
import { LOOPBACK } from "../servers/daemon.js";
import { useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { serveJson, useLoopbackOnly } from "../support/loopback.js";
import { startTds } from "./servers/scripted.js";

useLoopbackOnly();
const folder = useFolder();
const server = useServer(startTds);
const open = (parameters = "") =>
  connect(parseUri(`mssql://${LOOPBACK}:${server().port}/shop?encrypt=no&${parameters}`), {
    connectTimeoutMs: 60_000,
    onQuery() {},
  });

describe("row-level security", () => {
  /** By name: the type, the definition, a synonym's target and the number of filters. */
  const OBJECTS = {
    plain: ["U", null, null, "0"],
    guarded: ["U", null, null, "1"],
    alias: ["SN", null, "[shop].[dbo].[guarded]", "0"],
    shown: ["V", "create view shown as select * from plain p with (nolock) cross apply dbo.mine(p.id)", null, "0"],
    mine: ["IF", "create function mine(@id int) returns table as return (select id from [alias])", null, "0"],
    sealed: ["V", null, null, "0"],
    foreign: ["V", "create view [foreign] as select * from hr..people", null, "0"],
  };

  async function gapsOf(relation) {
    server().script.answer = (query) => {
      const object = /o\.name = N'(\w+)'/.exec(query)?.[1];
      if (query.includes("'VIEW DEFINITION'")) return { rows: [[query.includes("[shop]") ? "1" : "0"]] };
      if (query.includes("security_predicates"))
        return { rows: OBJECTS[object] ? [["dbo", object, ...OBJECTS[object]]] : [] };
      if (query.includes("db_name()")) return { rows: [["shop"]] };
      if (query.includes("is_ms_shipped"))
        return { rows: Object.keys(OBJECTS).map((name) => ["shop", "dbo", name, "7"]) };
      return { rows: query.includes("first_result_set") ? [["id", "int", "0", null]] : [] };
    };
    const connection = await open("user=ada&password=secret");
    const session = await connection.session();
    const { gaps } = await session.describe(relation, new AbortController().signal).finally(connection.close);
    return gaps.map(({ kind, detail }) => `${kind}: ${detail}`);
  }

  const GUARDED = /^row_security: Row-level security applies to shop.dbo.guarded:/;

  test.each([
    [{ path: ["plain"] }, []],
    [{ query: "select value from plain cross apply string_split(note, ',')" }, []],
    [{ path: ["guarded"] }, [GUARDED]],
    [{ path: ["shown"] }, [GUARDED]],
    [{ query: "select * from plain where id in (select id from shown)" }, [GUARDED]],
    [{ query: "select * from dbo.denied, sys.objects" }, [/cannot tell.*shop.dbo.denied/]],
    [{ query: "select * from openquery(far, 'select * from guarded')" }, [/cannot tell.*openquery/]],
    [{ path: ["sealed"] }, [/cannot tell.*encrypted/]],
    [{ path: ["foreign"] }, [/cannot tell.*tables in hr. Grant it VIEW DEFINITION/]],
    [{ query: "select * from far.shop.dbo.plain" }, [/cannot tell.*far.shop.dbo.plain/]],
  ])("%j", async (relation, gaps) => {
    expect(await gapsOf(relation)).toEqual(gaps.map((gap) => expect.stringMatching(gap)));
  });
});

describe("Microsoft Entra", () => {
  const identity = useServer(() =>
    serveJson(({ url }) => ({ access_token: `for-${url.searchParams.get("client_id")}`, expires_on: 2 ** 32 })),
  );
  beforeEach(() => void Object.assign(server().script, { asksForToken: true, tokens: [] }));
  afterEach(() => void vi.restoreAllMocks());

  async function tokensOf(parameters: string) {
    await (await open(parameters)).close();
    return server().script.tokens;
  }

  test("the Azure command line", async () => {
    const answer = JSON.stringify({ accessToken: "from-az", expires_on: 2 ** 32 });
    const program = folder.write("bin/az", `#!/bin/sh\necho '${answer}'\n`);
    chmodSync(program, 0o755);
    vi.stubEnv("PATH", dirname(program) + delimiter + process.env.PATH);
    expect(await tokensOf("authentication=CLI")).toEqual(["from-az"]);
  });

  test("a managed identity", async () => {
    vi.stubEnv("IDENTITY_ENDPOINT", identity().origin).stubEnv("IDENTITY_HEADER", "unused");
    expect(await tokensOf("authentication=ActiveDirectoryMsi&client_id=robot")).toEqual(["for-robot"]);
  });

  // The library would ask Microsoft about any other authority, so its one call is replaced.
  const PRINCIPAL = "authentication=ServicePrincipal&tenant_id=acme&client_id=robot&client_secret=its-secret";

  // By way of the adapter, since this package has a second copy of the library.
  async function tokenCall() {
    const { options } = await authentication(Object.fromEntries(new URLSearchParams(PRINCIPAL)));
    return vi.spyOn(Object.getPrototypeOf(options.credential), "getToken");
  }

  test("a service principal", async () => {
    (await tokenCall()).mockImplementation(async function (this, scope) {
      return { token: `${this.tenantId} ${this.clientSecret} ${scope}`, expiresOnTimestamp: Infinity };
    });
    expect(await tokensOf(PRINCIPAL)).toEqual(["acme its-secret https://database.test/.default"]);
  });

  test("a refusal gives Entra's reason", async () => {
    (await tokenCall()).mockRejectedValue(new Error("AADSTS7000215: Invalid secret"));
    await expect(open(PRINCIPAL)).rejects.toMatchObject({
      code: "LOGIN_REFUSED",
      problem: expect.stringContaining("AADSTS"),
    });
  });

  test.each(["authentication=service_principal&client_id=robot", "authentication=kerberos"])(
    "%s is refused",
    async (parameters) => {
      await expect(open(parameters)).rejects.toMatchObject({ code: "BAD_CONFIG" });
    },
  );
});
