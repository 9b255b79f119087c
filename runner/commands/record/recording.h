#pragma once

#include <map>

#include "runner/scenario/scenario.h"

namespace miscue {

/// One real call of a program, as it was seen from outside.
struct Recording {
  struct Event {
    /// `kInput` is what the program took from its stdin, and not what it was only offered.
    enum class Kind : uint8_t { kInput, kOut, kErr, kInputEnd, kSignal };

    Kind kind;
    std::string bytes;
    int signal = 0;
  };

  Strings command;
  std::string cwd;
  std::map<std::string, std::string> environment;
  std::vector<Event> events;
  int wait_status = 0;
  /// Whether there was more than a scenario can hold.
  bool is_cut = false;

  /// All the bytes of one stream.
  [[nodiscard]] std::string text(Event::Kind stream) const {
    std::string all;
    for (const Event& event : events) all += event.kind == stream ? event.bytes : "";
    return all;
  }
};

/// Runs the command between our own standard streams, passes signals on to it, and ends what it leaves behind.
Recording record_call(const Strings& command);

struct Script {
  Scenario scenario;
  /// Where it differs from what was recorded.
  Strings warnings;
  /// Whether the call said more than a scenario can hold. The replay then fails where the recording ends.
  bool is_cut = false;
};

/// The scenario that replays a recording. Pure.
Script write_script(const Recording& recording);

}  // namespace miscue
