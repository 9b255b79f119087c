#include "runner/run/interpreter.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "fixture/base/posix.h"

// The assembler takes the file in as it is. MISCUE_INTERPRETER is its path, from CMake.
// The labels are global, since the linker for arm64 gives all the local ones of a section one entry in its GOT.
asm(".pushsection .rodata\n"
    ".globl miscue_interpreter_start, miscue_interpreter_end\n"
    "miscue_interpreter_start:\n"
    ".incbin \"" MISCUE_INTERPRETER
    "\"\n"
    "miscue_interpreter_end:\n"
    ".popsection\n");

extern "C" const char miscue_interpreter_start[];  // NOLINT(modernize-avoid-c-arrays): a label has no size.
extern "C" const char miscue_interpreter_end[];    // NOLINT(modernize-avoid-c-arrays)

namespace miscue {

void build_agent(const std::string& path, const Payload& payload) {
  const std::string draft = cat(path, ".", getpid(), ".tmp");
  try {
    write_agent(create_file(draft, O_WRONLY | O_EXCL, 0777).get(), {miscue_interpreter_start, miscue_interpreter_end},
                payload);
    if (rename(draft.c_str(), path.c_str()) != 0) throw_errno("cannot write " + path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace miscue
