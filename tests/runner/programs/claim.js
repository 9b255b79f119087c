// Two tasks each make a file of their own if nobody has claimed the job yet.
const fs = require('node:fs/promises');

/** @param {string} name */
async function claim(name) {
  try {
    await fs.stat('claimed');
  } catch {
    await fs.writeFile('claimed', '');
    await fs.writeFile(name, '');
  }
}

claim('a');
claim('b');
