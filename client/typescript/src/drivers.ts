// Which driver a sandbox uses.

import type { DriverOptions } from "./generated-table.js";
import type { ContainerOptions, Mount } from "./generated-types.js";

/** For a plugin's driver, write one by hand. */
export interface DriverChoice {
  name: string;
  options?: object | undefined;
}

/** Also with the names that Sandcastle has for `image` and for a mount's `readOnly`. */
export interface EngineOptions extends Omit<ContainerOptions, "mounts"> {
  imageName?: string | undefined;
  mounts?: (string | (Mount & { readonly?: boolean | undefined }))[] | undefined;
}

function driver<Name extends keyof DriverOptions>(
  name: Name,
): (options?: DriverOptions[Name]) => DriverChoice {
  return (options) => ({ name, options });
}

function engine(name: "docker" | "podman"): (options?: EngineOptions) => DriverChoice {
  return ({ imageName, mounts, ...options } = {}) =>
    driver(name)({
      image: imageName,
      mounts: mounts?.map((mount) => {
        if (typeof mount === "string") return mount;
        const { readonly, ...rest } = mount;
        return { readOnly: readonly, ...rest };
      }),
      ...options,
    });
}

export const memory = driver("memory");
export const sqldb = driver("sqldb");
export const local = driver("local");
export const jail = driver("jail");
export const docker = engine("docker");
export const podman = engine("podman");
export const kubernetes = driver("kubernetes");
export { local as noSandbox };
