#pragma once

#include <set>

#include "runner/points/code/language.h"
#include "runner/points/source.h"

/// The adapters are the small programs in this folder's own folders. miscue carries them inside itself, writes them
/// into a run's folder, and has each runtime load its own through a variable of the environment.
namespace miscue {

/// What an adapter reads from its file `watch` as it starts.
struct AdapterOrders {
  /// It asks the keeper about each file of one of these names.
  std::set<std::string> names;
  bool reaches_libraries = false;
  bool has_awaits = false;
  /// Whether this is `trace` or `hunt`, which ask for results on every line.
  bool is_listing = false;
};

/// The adapters' folder of one run.
class AdapterFolder {
 public:
  /// `path` must need no quotes in a variable.
  explicit AdapterFolder(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] std::string socket() const { return path_ + "/socket"; }
  [[nodiscard]] std::string folder_of(Language language) const;

  void install(Language language, const AdapterOrders& orders) const;
  /// Whether some process has started the adapter.
  [[nodiscard]] bool was_loaded(Language language) const;

  /// Adds the adapter to its variable, unless it is there already.
  void add_to(Environment& environment, Language language) const;
  /// Puts miscue in front of the runtime on PATH, for a command that gives the variable a value of its own.
  void add_shims(Environment& environment, Language language) const;

 private:
  std::string path_;
};

/// The variable through which the runtime loads its adapter.
const char* adapter_variable(Language language);

/// What a process needs to get the adapter, for a message.
std::string adapter_needs(Language language);

/// The text of one of the adapters' files, such as "go/visits.go". Empty if this miscue was built without it.
std::string_view adapter_file(std::string_view name);

/// If this process was started through a link in an adapters' folder, it does what that link is for, and returns its
/// exit status.
std::optional<int> serve_as_shim(const Strings& args);

}  // namespace miscue
