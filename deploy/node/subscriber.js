// Prints each event, and each change of a camera's state.
//   npm install && node subscriber.js [ENDPOINT [DAEMON.key CLIENT.key_secret]]
import { readFileSync } from "node:fs";
import { Subscriber } from "zeromq";

const [endpoint = "tcp://127.0.0.1:5556", daemonKey, clientKey] = process.argv.slice(2);
const key = (file, part) => readFileSync(file, "utf8").match(new RegExp(`${part}-key = "(.{40})"`))[1];

// Keep-alives notice a link that died silently.
const socket = new Subscriber({ tcpKeepalive: 1, tcpKeepaliveIdle: 5, tcpKeepaliveInterval: 1, tcpKeepaliveCount: 3 });
if (daemonKey) {
  socket.curveServerKey = key(daemonKey, "public");
  socket.curvePublicKey = key(clientKey, "public");
  socket.curveSecretKey = key(clientKey, "secret");
}
socket.connect(endpoint);
socket.subscribe("status/", "event/");

const latest = new Map();
for await (const [topic, body] of socket) {
  const message = JSON.parse(body);
  const before = latest.get(topic.toString());
  latest.set(topic.toString(), message);
  const camera = `${message.host}/${message.camera}`;

  if (before?.run === message.run && message.seq > before.seq + 1) {
    console.log(camera, `missed ${message.seq - before.seq - 1} ${message.kind} messages`);
  }
  if (message.kind === "event") {
    if (message.type !== "state") console.log(camera, message.type, message.detail ?? `${message.label} ${message.id}`);
  } else if (message.state !== before?.state) {
    console.log(camera, message.state, message.detail ?? "");
  }
}
