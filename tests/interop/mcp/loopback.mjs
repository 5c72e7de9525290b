// Loaded first, it puts a server on a free loopback port, which it writes to $PORT_FILE.
import { writeFileSync } from "node:fs";
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
    return listen.call(this, 0, "127.0.0.1", () => writeFileSync(process.env.PORT_FILE, `${this.address().port}\n`));
};
