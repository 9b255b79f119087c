#include <fcntl.h>

#include "fixture/base/json.h"
#include "fixture/journal/history.h"
#include "fixture/journal/journal.h"
#include "tests/fuzz/targets.h"

namespace miscue::fuzz {

void journal(std::string_view bytes) {
  const StateFolder folder(scratch("journal"));
  History history(folder, {});
  const Fd file = folder.open(folder.journal(), O_WRONLY | O_TRUNC);
  for (const std::string_view part : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    write_all(file.get(), part, "the journal");
    history.update();
  }
  Journal(folder, "last").append(Event("call").number("pid", 1).texts("args", {}).text("cwd", "/"));
  history.update();
  require(!history.calls().empty() && history.calls().back().agent == "last", "a line after any damage is read");
  for (const CallRecord& call : history.calls()) require(!call.to_json().empty(), "each call can be printed");
}

}  // namespace miscue::fuzz
