import { PAIRS } from "../../servers/replication.js";
import { useServer } from "../../support/databases.js";
import { pausedAndResumed } from "./cases.js";

pausedAndResumed(useServer(PAIRS["PostgreSQL, physical"]));
