// Says where two lists of masked events part.

const mostFields = 12;

/**
 * Each value inside `value`, as `path = JSON`.
 * @param {unknown} value
 * @returns {string[]}
 */
function fields(value, path = "") {
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (parts.length === 0) return [`${path} = ${JSON.stringify(value)}`];
  return parts.flatMap(([key, part]) => fields(part, `${path}.${key}`));
}

/**
 * Lines for each event that differs, with the fields that only one side has. None if all are the same.
 * @param {string[]} real
 * @param {string[]} fake
 */
export function difference(real, fake) {
  const lines = [];
  for (let i = 0; i < Math.max(real.length, fake.length); i++) {
    if (real[i] === fake[i]) continue;
    const [ofReal, ofFake] = [real[i], fake[i]].map((event) => (event ? fields(JSON.parse(event)) : []));
    const apart = [
      ...ofReal.filter((field) => !ofFake.includes(field)).map((field) => `  real ${field}`),
      ...ofFake.filter((field) => !ofReal.includes(field)).map((field) => `  fake ${field}`),
    ];
    // These are not one event, so those that follow are out of step too.
    if (apart.length > mostFields) return [...lines, `event ${i + 1}`, `  real ${real[i]}`, `  fake ${fake[i]}`];
    lines.push(`event ${i + 1}`, ...apart);
  }
  return lines;
}
