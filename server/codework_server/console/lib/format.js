// Numbers and times for people. Times are seconds since 1970, as in the protocol.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

export function sizeText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return power === 0
    ? `${bytes} B`
    : `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

function spanText(seconds, parts) {
  let left = Math.max(0, Math.floor(seconds));
  if (left === 0) return "0s";
  const units = UNITS.filter(([, length]) => length <= left).slice(0, parts);
  const texts = units.map(([unit, length]) => {
    const amount = Math.floor(left / length);
    left %= length;
    return `${amount}${unit}`;
  });
  return texts.join(" ");
}

export function ageText(time) {
  return `${spanText(Date.now() / 1000 - time, 1)} ago`;
}

export function dateText(time) {
  const date = new Date(time * 1000);
  // A file's time can be set to anything.
  if (Number.isNaN(date.getTime())) return "";
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function durationText(run) {
  return spanText((run.endedAt ?? Date.now() / 1000) - run.startedAt, 2);
}

export function tokenCount(usage) {
  return usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}

export function tokensText(usage) {
  return `${COMPACT.format(tokenCount(usage))} tokens`;
}

export function dollars(amount) {
  return amount > 0 && amount < 0.005 ? "<$0.01" : DOLLARS.format(amount);
}

/** Empty if no price is known. A plus stands for the tokens that have none. */
export function costText({ costUsd, unpricedTokens }) {
  return costUsd == null ? "" : dollars(costUsd) + (unpricedTokens > 0 ? "+" : "");
}

export function runState({ status, waitingFor, queued }) {
  if (status !== "running") return status;
  return waitingFor ? "needs you" : queued ? "waiting" : status;
}

export function folderName(path) {
  return path.split("/").findLast(Boolean) ?? path;
}

export function backlogTitle({ name, repository, tasks }) {
  return name || `${counted(tasks.length, "task")} in ${folderName(repository)}`;
}

export function progressText({ tasks }) {
  return `${tasks.filter(({ status }) => ["merged", "ready"].includes(status)).length} of ${tasks.length} done`;
}

export function runTitle(run) {
  return run.name || run.promptPreview.trim().split("\n")[0] || run.runId;
}

export function snapshotTitle(snapshot) {
  return snapshot.label || snapshot.snapshotId;
}

export function shellWord(word) {
  return /^[\w.:@/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
