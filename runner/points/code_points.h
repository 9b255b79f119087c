#pragma once

#include <map>

#include "runner/director/director.h"
#include "runner/order/tally.h"
#include "runner/trace/code/probes.h"
#include "runner/trace/selector.h"

namespace miscue {

/// Finds the scenario's function and line points among the threads that hit a trap.
class CodePoints final : public CodeListener {
 public:
  CodePoints(const Scenario& scenario, const Workspace& workspace, Tally& tally);

  /// Must be called before anything is traced.
  void report_to(Director& director) { director_ = &director; }

  /// Null if the scenario has no such points.
  [[nodiscard]] Probes* probes() { return searches_.empty() ? nullptr : &probes_; }

  [[nodiscard]] std::vector<PointId> points_in(const Actor& actor) const override;
  [[nodiscard]] bool is_wanted(PointId point) const override { return tally_.is_armed(point); }
  void on_ambiguity(PointId point, const Actor& actor, const std::set<std::string>& choices) override;
  std::optional<std::pair<PointId, const Spot*>> choose(const Actor& actor, const AddressSpace::Site& site) override;
  void on_frame(PointId point, const Actor& actor, const Spot& spot, const std::shared_ptr<Frame>& frame) override;

  /// Says, for each point that never matched, why not. Throws if one would pass for removed though it was only inlined.
  void conclude(RunRecord& record) const;

 private:
  struct Search {
    Selector selector;
    /// The first thread that came to it and did not fit its filters.
    std::optional<Sighting> turned_away;
  };

  const Scenario& scenario_;
  Tally& tally_;
  Director* director_ = nullptr;
  std::map<PointId, Search> searches_;
  Atlas atlas_;
  Probes probes_{*this, atlas_};
};

}  // namespace miscue
