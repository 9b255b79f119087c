// What every client's test program does: see clients_test.cpp.
import { around, hold, point } from "../../../fixture/clients/js/point.js";

await Promise.all([around('left "é"', () => console.log("left")), around("right", async () => console.log("right"))]);
await point("joined");
await hold("held");
console.log("released");
