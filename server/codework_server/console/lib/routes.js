// Where the reader is lives in the fragment, such as `#sandbox=api&tab=files&path=/src`.

export function link(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

export function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function go(place) {
  location.hash = link(place);
}

/** Whoever a live sandbox is shared with can reach its branch only by the sandbox's id. */
export function branchPlace({ branch, repository, live, sandboxId }) {
  return live ? { branch, of: sandboxId } : { branch, repository };
}
