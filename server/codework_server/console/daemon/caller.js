// Who is signed in, and what they may do. The daemon enforces it; this only keeps useless buttons away.

const matches = (pattern, name) =>
  new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`).test(name);

export class Caller {
  /** `self` is the result of `token.self`. */
  constructor(self) {
    Object.assign(this, self);
  }

  may(method) {
    return this.methods.includes(method);
  }

  /** Of a sandbox, a run or a backlog. */
  owns({ user }) {
    return this.admin || user === this.user;
  }

  mayIn(sandbox, method) {
    return this.may(method) && (this.owns(sandbox) || sandbox.shares[this.user] === "use");
  }

  /** Whether a list of the policy covers `name`; without a name, whether it holds anything. */
  granted(list, name = null) {
    return this.admin || (this.policy[list] ?? []).some((each) => name === null || matches(each, name));
  }
}
