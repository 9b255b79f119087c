#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fixture/script/matcher.h"
#include "runner/model/chain.h"
#include "runner/points/link/link.h"

namespace miscue {

/// What a system call means to the user, whichever one the runtime picks.
enum class Family : uint8_t {
  kOpen,
  kStat,
  kRead,
  kWrite,
  kClose,
  kList,
  kRename,
  kLink,
  kUnlink,
  kMkdir,
  kRmdir,
  kTruncate,
  kChmod,
  kSync,
  kLock,
  kUnlock,
  kBind,
  kListen,
  kAccept,
  kConnect,
  kSpawn,
  kThread,
  kExec,
  kExit,
  kWait,
  kKill,
  kSleep,
  /// A call that is in no family, and that only `syscall:` can name.
  kOther,
};

/// The names of the families, in the order of the enumeration.
const Strings& family_names();

enum class OpenMode { kRead, kWrite, kCreate };

/// How an operation is changed.
struct Inject {
  Duration delay{};
  std::optional<int> error;
  std::optional<uint64_t> most_bytes;
  std::optional<int> signal;
  /// What a function returns, without running.
  std::optional<std::variant<int64_t, double>> value;
  std::optional<LinkFault> fault;

  [[nodiscard]] bool only_delays() const { return !error && !most_bytes && !signal && !value && !fault; }
};

/// A function or a line of a native program.
struct CodePlace {
  /// The function's name, or the line's file.
  Text name;
  /// 0 for a function.
  int line = 0;
  /// A glob on the program or library that it is in.
  std::optional<Text> library;
};

/// One operation that a scenario names: a system call, a place in code, something that passes on a link, or else a
/// hold, mark or explicit point of the same name.
struct Point {
  std::string name;
  /// As the file has it.
  std::string selector;

  std::optional<Family> family;
  std::string syscall;
  std::optional<CodePlace> code;
  std::optional<Traffic> traffic;

  std::optional<Text> path;
  std::optional<int> fd;
  /// Whether the descriptor is a pipe or a stream socket.
  std::optional<bool> stream;
  std::optional<Text> port;
  std::optional<Matcher> data;
  std::optional<OpenMode> mode;
  std::optional<Matcher> process;
  std::optional<Text> exe;
  std::optional<Text> thread;
  std::optional<PointId> same_as;
  std::optional<PointId> other_than;

  int64_t nth = 1;
  bool every = false;
  /// The errno that the operation must end with; 0 for success.
  std::optional<int> result;
  bool optional = false;
  std::optional<Inject> inject;

  [[nodiscard]] bool is_system_call() const { return family || !syscall.empty(); }
  [[nodiscard]] bool is_traced() const { return is_system_call() || code; }
  [[nodiscard]] bool is_named() const { return !is_traced() && !traffic; }
};

/// The points of a scenario while it is parsed. An agent's hold or mark becomes one when something first names it.
class PointTable {
 public:
  /// Whether a name in an agent is optional wherever it stands.
  using AgentNames = std::vector<std::pair<std::string, bool>>;

  PointTable(const std::optional<Field>& points, AgentNames agent_names, std::vector<Link> links = {});

  std::optional<PointId> find(const std::string& name);
  [[nodiscard]] const Point& at(PointId id) const { return points_[id]; }
  [[nodiscard]] Strings names() const;
  std::vector<Point> take() { return std::move(points_); }

 private:
  Point parse(const MapEntry& entry);
  std::optional<PointId> parse_relative(const std::optional<Field>& field, const std::string& own_name);

  std::vector<Point> points_;
  AgentNames agent_names_;
  std::vector<Link> links_;
};

}  // namespace miscue
