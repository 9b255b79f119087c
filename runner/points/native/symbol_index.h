#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <variant>

#include "runner/linux/proc.h"
#include "runner/model/glob.h"
#include "runner/points/code/place_search.h"
#include "runner/points/native/names.h"
#include "runner/points/native/search.h"

namespace miscue {

/// Knows where the function and line points lie in each file that a process of the run has loaded.
class SymbolIndex {
 public:
  /// Why a point was never reached, as far as the files can tell.
  struct Account {
    std::string text;
    bool was_inlined = false;
  };

  explicit SymbolIndex(Project& project) : project_(project) {}

  void add(PlaceSearch& search, const Lookup& lookup);
  [[nodiscard]] bool is_empty() const { return queries_.empty(); }

  /// Stays valid. `is_program` says that the process was started from this file.
  const FileHits& hits(PointId point, const proc::Mapping& mapping, bool is_program);

  [[nodiscard]] bool has_found(PointId point) const;
  [[nodiscard]] Account account_for(PointId point) const;

 private:
  struct Query {
    PlaceSearch& search;
    std::string text;
    std::variant<FunctionName, SourceLine> place;
    std::optional<Glob> library;
    /// By path, inode and time of change, since a run may build a program twice.
    std::map<std::tuple<std::string, uint64_t, int64_t>, FileHits> searched_files;
    /// The files that were searched, and whether each is the user's own.
    std::map<std::string, bool> files;
  };

  Locations find_source_line(Query& query, Binary& binary);
  static Account account_for(const Query& query, const FunctionName& name, bool exists);
  static Account account_for(const Query& query, const SourceLine& line, bool exists);

  Project& project_;
  std::map<PointId, Query> queries_;
};

}  // namespace miscue
