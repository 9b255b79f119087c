#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runner/linux/breakpoints/location.h"
#include "runner/linux/proc.h"
#include "runner/model/chain.h"

namespace miscue {

/// The traps in one process's memory, and the detours around them.
///
/// A trap takes the place of an instruction's first bytes, and stays there for as long as a point wants it. A thread
/// gets past it by a detour: a copy of the instruction, in memory of our own, that jumps back. So there is no moment at
/// which another thread could slip by, and no thread but the one that hit it is ever stopped.
///
/// Each method that takes a thread needs it to be stopped.
class AddressSpace {
 public:
  /// A point, and which of its locations this is.
  using Stop = std::pair<PointId, const Location*>;

  /// An address at which points begin.
  struct Site {
    std::string code;
    /// What was added to the addresses of its file.
    uint64_t bias = 0;
    /// In the order of the scenario. Empty if a file that was loaded later fits them better.
    std::vector<Stop> points;
  };

  using Search = std::function<const FileHits&(PointId, const proc::Mapping&, bool is_program)>;

  /// Finds the sites of these points in the files that the process has loaded. Returns the points that are ambiguous,
  /// with their choices; those get none.
  std::map<PointId, std::set<std::string>> find_sites(pid_t thread, const Search& search,
                                                      const std::vector<PointId>& points);

  void plant_traps(pid_t thread, const std::function<bool(const Stop&)>& is_wanted) const;
  void remove_trap(pid_t thread, uint64_t address) const;

  [[nodiscard]] const Site* site_at(uint64_t address) const;

  /// The detour around this site. Nothing if there is no room for it within reach.
  std::optional<uint64_t> detour_for(pid_t thread, uint64_t address);

  /// The call that makes such room, and an instruction that can make it.
  struct MapCall {
    uint64_t instruction = 0;
    std::array<uint64_t, 6> args{};
  };
  static MapCall call_to_map_scratch(pid_t thread, uint64_t address);
  /// Takes that call's result. Throws if it is of no use.
  void add_scratch(pid_t thread, uint64_t address, int64_t result);

  [[nodiscard]] bool is_detour(uint64_t address) const;
  /// An instruction that returns. There is one as soon as there is a detour.
  [[nodiscard]] uint64_t way_out() const { return scratch_areas_.front().begin; }

 private:
  struct Scratch {
    uint64_t begin;
    uint64_t next;
  };

  std::map<uint64_t, Site> sites_;
  /// By address and code, since another library may come to be loaded in the place of one.
  std::map<std::pair<uint64_t, std::string>, uint64_t> detours_;
  std::vector<Scratch> scratch_areas_;
};

}  // namespace miscue
