// Takes out of events what differs from one run to the next: ids, times, ports and the last digits of a sum.

/** @import { Event } from "./conversation.js" */

const ids = new RegExp(
  [
    "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "\\b(msg|rs|call|toolu|ses|prt|evt|per)_[0-9a-zA-Z]{20,}(_then\\d+)?",
    "\\b(run_shell_command|write_file|invoke_agent|mcp_\\w+?)__\\w+",
    "\\ba[0-9a-f]{16}\\b",
  ].join("|"),
  "g",
);
const dates = /\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d(\.\d+Z)?|\d{4}\/\d\d\/\d\d/g;
const varyingKeys = /(_ms|Ms|At)$|^(time|timestamp|created|updated|completed|start|end|next|pid|processId|slug|run_id|end_time|harnessSectionHash|(next|backwards)Cursor)$/;

/** @type {(one: [string, unknown], other: [string, unknown]) => number} */
const byKey = ([one], [other]) => (one < other ? -1 : 1);

/**
 * One line for each event, with its keys sorted. Ids are numbered, so that two that are the same stay the same.
 * @param {Event[]} events
 */
export function masked(events) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  /** @param {string} id */
  const numbered = (id) => `<id ${numbers.get(id) ?? numbers.set(id, numbers.size + 1).size}>`;
  /**
   * @param {string} key
   * @param {any} value
   */
  const mask = (key, value) => {
    if (value?.constructor === Object) return Object.fromEntries(Object.entries(value).sort(byKey).map(([name, field]) => [name.replace(ids, numbered), field]));
    if (varyingKeys.test(key) && value !== null) return `<${typeof value}>`;
    if (typeof value === "number") return Number(value.toPrecision(12));
    if (typeof value !== "string") return value;
    return value
      .replace(ids, numbered)
      .replace(dates, "<date>")
      .replace(/\b\d+( ms|s)\b/g, "<duration>")
      .replace(/duration_ms: \d+/g, "<duration>")
      .replace(/claude-\d+\//g, "claude-<uid>/")
      .replace(/127\.0\.0\.1:\d+/g, "<address>");
  };
  return events.map((event) => JSON.stringify(event, mask));
}
