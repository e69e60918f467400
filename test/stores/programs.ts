// Prints the paths of the programs that these tests run, as variables. They are installed first if need be.
import { join } from "node:path";
import { condaEnvironment, findProgram, npmCommands } from "../servers/programs.js";

const programs = {
  MINIO: await findProgram({ name: "minio", conda: "minio-server" }),
  AZURITE: join(await npmCommands("azurite@3.35.0"), "azurite-blob"),
  SEAWEEDFS: join(await condaEnvironment("seaweedfs=4.18"), "bin", "weed"),
  PYICEBERG: join(await condaEnvironment("pyiceberg", "pyarrow", "sqlalchemy"), "bin", "python"),
};
for (const [name, path] of Object.entries(programs)) console.log(`DATADIFF_TEST_${name}=${path}`);
