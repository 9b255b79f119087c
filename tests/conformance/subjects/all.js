import * as claude from "./claude.js";
import * as codex from "./codex.js";
import * as gemini from "./gemini.js";
import * as opencode from "./opencode.js";

export const subjects = [codex, claude, gemini, opencode].flatMap((family) => family.subjects);
