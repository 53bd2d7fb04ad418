// The part of a form that lists tasks.

import { h } from "../../lib/dom.js";
import { textArea, textInput } from "../../parts/fields.js";
import { button } from "../../parts/pieces.js";

const BULLET = /^(?:[-*+]|\d+[.)]) +(?:\[ \] +)?/m;
const NAME_WORDS = 6;
const LONGEST_NAME = 60;

/** `taken` are the names of the tasks that a backlog has already. */
export function taskFields(taken = []) {
  const list = h("ol.tasks");

  function add(text = "", after = list.lastChild) {
    const prompt = textArea(
      "task",
      { rows: 1, placeholder: "What is to be done", "aria-label": "Task", autofocus: !after, onpaste },
      text,
    );
    const waits = textInput("after", {
      placeholder: "After",
      "aria-label": "After the tasks",
      title: "The numbers of the tasks that it waits for",
    });
    const row = h("li", prompt, waits);
    list.insertBefore(row, after?.nextSibling);
    return row;
  }

  /** A pasted Markdown list becomes a task for each item. */
  function onpaste(event) {
    const [before, first, ...rest] = event.clipboardData
      .getData("text")
      .replaceAll("\r\n", "\n")
      .split(BULLET);
    if (event.target.value || before.trim() || rest.length === 0) return;
    event.preventDefault();
    event.target.value = first.trim();
    rest.reduce((row, text) => add(text.trim(), row), event.target.parentNode);
  }

  function tasks() {
    const [rows, names] = [
      [...list.children].map((row) => [...row.children].map(({ value }) => value.trim())),
      new Set(taken),
    ];
    const named = rows.map(([prompt]) => {
      const words = prompt.split("\n")[0].split(/\s+/).slice(0, NAME_WORDS);
      const base = [...words.join(" ")]
        .slice(0, LONGEST_NAME)
        .join("")
        .replace(/[.,:;]$/, "");
      let name = base;
      for (let count = 2; name && names.has(name); count++) name = `${base} ${count}`;
      names.add(name);
      return name;
    });
    const nameOf = (word) => {
      const name = taken.includes(word) ? word : named[word - 1];
      if (!name) throw new Error(`A task waits for “${word}”, which is no task's number.`);
      return name;
    };
    const all = rows.map(([prompt, after], index) => {
      const waits = after
        .split(",")
        .map((word) => word.trim())
        .filter(Boolean);
      return { name: named[index], prompt, after: waits.map(nameOf) };
    });
    return all.filter(({ prompt }) => prompt);
  }

  add().firstChild.required = true;
  const hint = `Paste a Markdown list to add many. After takes the numbers of other tasks${taken.length > 0 ? ", or the names of those on the board" : ""}, with commas.`;
  const element = h(
    "div.field",
    { role: "group", "aria-label": "Tasks" },
    h("span", "Tasks"),
    list,
    h(
      "p",
      button("Add a task", () => add().firstChild.focus()),
    ),
    h("small", hint),
  );
  return { element, tasks };
}
