import type { OutputSpec } from "./generated-types.js";

/** The `output` of a run, which gives the result's `output` the type `T`. */
export interface Output<T> extends OutputSpec {
  readonly "~type"?: T;
}

/** A schema of a library that follows Standard JSON Schema, as Zod, ArkType and Valibot do. */
interface StandardSchema<T> {
  "~standard": {
    types?: { input: T } | undefined;
    jsonSchema: { input(options: { target: string }): Record<string, unknown> };
  };
}

type Tagged = Omit<OutputSpec, "schema">;

export const Output = {
  /** The text between `<tag>` and `</tag>`. */
  string: (options: Tagged): Output<string> => options,

  /** JSON between the tags. The daemon checks it against the JSON Schema, so no transform is applied. */
  object<T = unknown>(options: Tagged & { schema: StandardSchema<T> | Record<string, unknown> }): Output<T> {
    const standard = (options.schema as Partial<StandardSchema<T>>)["~standard"];
    const schema = standard?.jsonSchema.input({ target: "draft-2020-12" }) ?? { ...options.schema };
    return { ...options, schema };
  },
};
