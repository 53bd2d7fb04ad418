// Params as on the wire, in layers.

const isTable = (value) => value?.constructor === Object;

/** `over` wins, table by table. Its `undefined` leaves a value as it is, and its `null` takes one away. */
export function overlay(under, over) {
  const result = { ...under };
  for (const [name, value] of Object.entries(over)) {
    if (value === null) delete result[name];
    else if (isTable(value)) result[name] = overlay(isTable(result[name]) ? result[name] : {}, value);
    else if (value !== undefined) result[name] = value;
  }
  return result;
}
