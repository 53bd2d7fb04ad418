// Runs in a sandbox that has neither Python nor Perl. See frames.py.
const [ALIVE, OPEN, DATA, END, ACK, RESET] = [0, 1, 2, 3, 4, 5];
const streams = new Map();
const silence = setTimeout(process.exit, 45000);
let count = 0;
let input = Buffer.alloc(0);

function send(kind, number, data = Buffer.alloc(0)) {
  const head = Buffer.alloc(9, kind);
  head.writeUInt32BE(number, 1);
  head.writeUInt32BE(data.length, 5);
  process.stdout.write(Buffer.concat([head, data]));
}

function receive(kind, number, data) {
  const peer = streams.get(number);
  if (!peer) return;
  if (kind === DATA) peer.write(data, () => send(ACK, number));
  else if (kind === END) peer.end();
  else if (kind === RESET) peer.destroySoon();
  else if (++peer.credit > 0) peer.resume();
}

const server = require("net").createServer({ allowHalfOpen: true }, (peer) => {
  const number = ++count;
  streams.set(number, peer.setNoDelay());
  peer.credit = 16;
  send(OPEN, number);
  peer.on("data", (data) => {
    send(DATA, number, data);
    if (--peer.credit === 0) peer.pause();
  });
  peer.on("end", () => send(END, number));
  peer.on("error", () => send(RESET, number));
  peer.on("close", () => streams.delete(number));
});
server.on("error", (error) => {
  console.error(error.message);
  process.exit(1);
});
server.listen(Number(process.argv[1]), "127.0.0.1", () => send(ALIVE, 0));

process.stdin.on("end", () => process.exit());
process.stdin.on("data", (more) => {
  silence.refresh();
  input = Buffer.concat([input, more]);
  for (let end; input.length >= 9 && input.length >= (end = 9 + input.readUInt32BE(5)); ) {
    receive(input[0], input.readUInt32BE(1), input.subarray(9, end));
    input = input.subarray(end);
  }
});
