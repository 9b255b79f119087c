// Takes each chunk of a child's output for one event. The fix reads lines.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const agent = spawn('echo', ['{"type":"done"}']);
/** @param {string} text */
const take = (text) => console.log(JSON.parse(text).type);

if (process.env.VARIANT === 'fixed') {
  createInterface({ input: agent.stdout }).on('line', take);
} else {
  agent.stdout.setEncoding('utf8').on('data', take);
}
