// Commands as processes of a sandbox, which go on over a reload.
// Each ends by writing its folder, variables and functions to stderr, and the next begins with those.

const PREFIX = 'eval "$CODEWORK_CONSOLE"; ';
const [BEGIN, END] = ["\0codework-state\0", "\0"];
const WAIT_MS = 60_000;

/** Only the variables that differ from the sandbox's own are written, since those may be secrets. */
const PRELUDE = String.raw`
unset CODEWORK_CONSOLE
exec </dev/null
declare -A __was
for __name in $(compgen -v); do __was[$__name]=${"${!__name}"}; done
__keep() {
  set +eux
  printf '\0codework-state\0cd -- %q\n' "$PWD"
  for __name in $(compgen -v); do
    case $__name in
      _ | __was | __name | BASH* | *RANDOM | SECONDS | EPOCH* | LINENO | FUNCNAME | PIPESTATUS | HISTCMD | SHELLOPTS | DIRSTACK | PWD) ;;
      *) [[ -v __was[$__name] && ${"${__was[$__name]}"} == "${"${!__name}"}" ]] || declare -p "$__name" ;;
    esac
  done
  unset -f __keep
  declare -f
  printf '\0'
} >&2
trap __keep EXIT
`;

export function startCommand(connection, sandboxId, command, state) {
  return connection.call("process.start", {
    sandboxId,
    command: PREFIX + command,
    env: { CODEWORK_CONSOLE: PRELUDE + state },
  });
}

/** The commands that a console has started there, oldest first. */
export async function earlierCommands(connection, sandboxId) {
  const processes = await connection.readAll("process.list", { sandboxId }, "processes");
  const own = processes.filter(({ command }) => command.startsWith(PREFIX));
  return own.map((each) => ({ ...each, command: each.command.slice(PREFIX.length) }));
}

/** Takes the state out of a stream. Returns what is to be shown, the state, and what must wait for more. */
function split(text) {
  const at = text.indexOf(BEGIN);
  if (at < 0) {
    const last = text.lastIndexOf(BEGIN[0]);
    const cut = last >= 0 && BEGIN.startsWith(text.slice(last)) ? last : text.length;
    return { shown: text.slice(0, cut), held: text.slice(cut) };
  }
  const end = text.indexOf(END, at + BEGIN.length);
  if (end < 0) return { shown: text.slice(0, at), held: text.slice(at) };
  return {
    shown: text.slice(0, at) + text.slice(end + 1),
    state: text.slice(at + BEGIN.length, end),
    held: "",
  };
}

/**
 * Gives all its output to `output`, and its state to `onState`, which comes when only background jobs are left.
 * Returns its exit code and notices.
 */
export async function followCommand(connection, processId, output, onState) {
  let [offsets, waiting] = [{}, ""];
  for (;;) {
    const { stdout, stderr, stdoutOffset, stderrOffset, droppedBytes, exitCode } = await connection.read(
      "process.read",
      { processId, ...offsets, timeoutMs: WAIT_MS },
    );
    const { shown, state, held } = split(waiting + stderr);
    [offsets, waiting] = [{ stdoutOffset, stderrOffset }, held];
    if (droppedBytes > 0) output.add({ text: "\nSome output is no longer kept.\n", stream: "cut" });
    output.add({ text: stdout, stream: "stdout" });
    output.add({ text: shown, stream: "stderr" });
    if (state !== undefined) onState(state);
    if (exitCode !== null) return connection.read("process.wait", { processId });
  }
}
