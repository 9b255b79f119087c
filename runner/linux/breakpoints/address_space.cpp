#include "runner/linux/breakpoints/address_space.h"

#include <sys/mman.h>

#include <utility>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/linux/memory.h"
#include "runner/linux/processor.h"

namespace miscue {
namespace {

/// Room for a thousand detours, and a whole number of pages on any processor.
constexpr uint64_t kScratchSize = 64 * kKiB;

/// Half of the reach is left for the size of the instruction's own file.
bool is_within_reach(uint64_t one, uint64_t other) {
  return std::max(one, other) - std::min(one, other) < processor::kReach / 2;
}

uint64_t find_system_call_instruction(pid_t thread, const std::vector<proc::Mapping>& mappings) {
  // The vDSO and the loader lie at the top, and are small.
  for (size_t i = mappings.size(); i-- > 0;) {
    const proc::Mapping& mapping = mappings[i];
    if (!mapping.is_code || mapping.file.empty()) continue;
    const std::string code = read_bytes(thread, mapping.begin, mapping.end - mapping.begin);
    for (size_t at = 0; (at = code.find(processor::system_call_instruction(), at)) != std::string::npos; ++at) {
      if (at % processor::trap_instruction().size() == 0) return mapping.begin + at;
    }
  }
  return 0;
}

}  // namespace

std::map<PointId, std::set<std::string>> AddressSpace::find_sites(pid_t thread, const Search& search,
                                                                  const std::vector<PointId>& points) {
  std::vector<proc::Mapping> mappings = proc::mappings(thread);
  std::erase_if(mappings, [](const proc::Mapping& one) { return !one.is_code || !one.file.starts_with('/'); });
  const std::string program = read_link(proc::path(thread, "exe"));
  sites_.clear();

  std::map<PointId, std::set<std::string>> ambiguous;
  for (const PointId point : points) {
    std::vector<const FileHits*> all;
    int best = 0;
    for (const proc::Mapping& mapping : mappings) {
      best = std::max(best, all.emplace_back(&search(point, mapping, mapping.file == program))->rank);
    }
    std::set<std::string> choices;
    for (const FileHits* hits : all) {
      if (hits->rank == best) choices.insert(hits->choices.begin(), hits->choices.end());
    }
    for (size_t i = 0; i < all.size(); ++i) {
      for (const FileHits::Entry& entry : all[i]->entries) {
        const uint64_t address = mappings[i].begin + entry.offset - mappings[i].offset;
        if (address < mappings[i].begin || address >= mappings[i].end) continue;
        Site& site = sites_.try_emplace(address, Site{entry.code, address - entry.location.address}).first->second;
        const bool is_listed = !site.points.empty() && site.points.back().first == point;
        if (all[i]->rank == best && choices.size() == 1 && !is_listed) site.points.emplace_back(point, &entry.location);
      }
    }
    if (choices.size() > 1) ambiguous.emplace(point, std::move(choices));
  }
  return ambiguous;
}

void AddressSpace::plant_traps(pid_t thread, const std::function<bool(const Stop&)>& is_wanted) const {
  for (const auto& [address, site] : sites_) {
    if (std::ranges::any_of(site.points, is_wanted)) write_code(thread, address, processor::trap_instruction());
  }
}

void AddressSpace::remove_trap(pid_t thread, uint64_t address) const {
  write_code(thread, address, sites_.at(address).code.substr(0, processor::trap_instruction().size()));
}

const AddressSpace::Site* AddressSpace::site_at(uint64_t address) const {
  const auto found = sites_.find(address);
  return found == sites_.end() ? nullptr : &found->second;
}

std::optional<uint64_t> AddressSpace::detour_for(pid_t thread, uint64_t address) {
  const Site& site = sites_.at(address);
  if (const auto known = detours_.find({address, site.code}); known != detours_.end()) return known->second;
  const auto scratch = std::ranges::find_if(scratch_areas_, [address](const Scratch& one) {
    return one.next < one.begin + kScratchSize && is_within_reach(one.begin, address);
  });
  if (scratch == scratch_areas_.end()) return std::nullopt;
  const std::optional<std::string> code = processor::detour(site.code, address, scratch->next);
  if (!code) {
    throw std::runtime_error(cat("cannot stop at ", site.points.front().second->label,
                                 ": its first instruction cannot be run elsewhere; name a line near it"));
  }
  write_code(thread, scratch->next, *code);
  return detours_[{address, site.code}] = std::exchange(scratch->next, scratch->next + processor::kLongestDetour);
}

AddressSpace::MapCall AddressSpace::call_to_map_scratch(pid_t thread, uint64_t address) {
  // The nearest gap below it. Above a program, its heap needs to grow.
  const std::vector<proc::Mapping> mappings = proc::mappings(thread);
  uint64_t wish = 0;
  uint64_t gap_begin = 0;
  for (const proc::Mapping& mapping : mappings) {
    if (mapping.begin <= address && mapping.begin - gap_begin >= kScratchSize) wish = mapping.begin - kScratchSize;
    gap_begin = mapping.end;
  }
  return {find_system_call_instruction(thread, mappings),
          {wish, kScratchSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0}};
}

void AddressSpace::add_scratch(pid_t thread, uint64_t address, int64_t result) {
  const auto begin = static_cast<uint64_t>(result);
  if (result < 0) {
    throw std::runtime_error("function and line points need executable memory, which the program may not have: " +
                             errno_name(static_cast<int>(-result)));
  }
  write_code(thread, begin, processor::return_instruction());
  scratch_areas_.push_back({begin, begin + processor::kLongestDetour});
  // Another thread may have taken the gap first, so one that is too far is no reason to give up.
  constexpr size_t kMostAreas = 256;
  if (!is_within_reach(begin, address) && scratch_areas_.size() > kMostAreas)
    throw std::runtime_error("there is no free memory near the code of a function or line point");
}

bool AddressSpace::is_detour(uint64_t address) const {
  return std::ranges::any_of(scratch_areas_,
                             [address](const Scratch& scratch) { return address - scratch.begin < kScratchSize; });
}

}  // namespace miscue
