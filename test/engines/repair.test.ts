import { join } from "node:path";
import { afterAll, beforeAll, describe } from "vitest";
import { clientOf, findClient } from "../output/repair-clients.js";
import { describeRepair } from "../output/repair-suite.js";
import { CACHE, changeUri, installedCopies, onMysql } from "../servers/index.js";
import { uniqueName, useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";
import { provideMariadb } from "./servers/mariadb.js";

describe("sqlite", () => {
  const folder = useFolder();
  describeRepair(clientOf("sqlite", () => `sqlite://${folder.path("shop.db")}`));
});

describe.runIf(isThorough)("mariadb", () => {
  const [server, name] = [useServer(provideMariadb), uniqueName("datadiff")];
  beforeAll(async () => void (await onMysql(server().uri, `create database ${name} character set utf8mb4`)));
  afterAll(async () => void (await onMysql(server().uri, `drop database ${name}`)));
  // Debian's client is unpacked with its server. MySQL's stands in where the server came from elsewhere.
  const client = async () =>
    installedCopies("mariadb", [join(CACHE, "mariadb", "usr", "bin")])[0] ?? findClient("mysql");
  const uri = () => changeUri(server().uri, { pathname: name });
  describeRepair(clientOf("mariadb", uri, client));
});
