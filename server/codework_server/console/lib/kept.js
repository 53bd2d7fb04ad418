// A value that this browser keeps over a reload, such as a draft. Signing out forgets them all.

const PREFIX = "codework.kept.1.";

export class Kept {
  #item;
  #initial;

  constructor(name, initial) {
    [this.#item, this.#initial] = [PREFIX + name, initial];
  }

  get value() {
    return JSON.parse(localStorage.getItem(this.#item)) ?? this.#initial;
  }

  set value(value) {
    const text = JSON.stringify(value);
    if (text === JSON.stringify(this.#initial)) localStorage.removeItem(this.#item);
    else localStorage.setItem(this.#item, text);
  }
}

export function forgetKept() {
  for (const item of Object.keys(localStorage)) if (item.startsWith(PREFIX)) localStorage.removeItem(item);
}
