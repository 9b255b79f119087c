#include "runner/points/native/source.h"

#include <algorithm>

#include "runner/points/runtime/source.h"

namespace miscue {
namespace {

/// Finds the scenario's points in code. A selector need not say which language it is in, so each goes to the native
/// source, to the runtimes' source, or to both, and only here can it be told why one never matched.
class CodeSource final : public PointSource {
 public:
  CodeSource(Selection<CodeSelector> points, const SourceContext& run) : points_(std::move(points)), run_(run) {}

  void arm() override {
    project_.emplace(run_.cwd, run_.lookup("MISCUE_TMP").value_or(Binding{}).text);
    for (const auto& point : points_) searches_.try_emplace(point.id, point, run_, *project_);
    StepLog* steps = run_.steps != nullptr ? &steps_.emplace(*project_, run_) : nullptr;
    native_.emplace(searches_, *project_, steps, run_);
    runtimes_.emplace(searches_, *project_, steps, run_);
  }

  void amend(Surroundings& surroundings) override { runtimes_->amend(surroundings); }
  void watch(Poller& poller) override {
    if (steps_) steps_->watch(poller);
    runtimes_->watch(poller);
  }

  void conclude(RunRecord& record) const override {
    if (steps_) steps_->conclude(record);
    runtimes_->conclude(record);
    for (const auto& [id, search] : searches_) {
      PointRecord& point = record.points[id];
      if (search.turned_away && !point.matched) point.closest = {*search.turned_away};
      if (point.matched) continue;
      const bool was_visited = search.turned_away || point.fitting > 0;
      if (is_native(search)) {
        point.detail = native_->explain(search, was_visited);
      } else if (!was_visited) {
        point.detail = explain(search);
      }
    }
  }

 private:
  /// Whether what is known of the point's place comes from machine code.
  [[nodiscard]] bool is_native(const PlaceSearch& search) const {
    if (!search.query.may_be_in(Language::kNative)) return false;
    if (search.selector.code) return !search.spots.empty() || !search.query.find_in_own_files().empty();
    return !search.query.file().empty() || search.selector.library ||
           (search.spots.empty() && (native_->has_found(search) || !native_->has_seen_runtime()));
  }

  /// Why no actor came to it. Throws if that is an error, or could pass for a fix that removed the place.
  [[nodiscard]] std::string explain(const PlaceSearch& search) const {
    if (!search.spots.empty()) {
      const std::string place = join(record_at(search.spots.front(), search.query.file(), {}).paths, " ");
      return cat(place, " was loaded, but ",
                 search.selector.kind == CodeSelector::Kind::kAwait
                     ? "no I/O, timer, child or worker that was started there had a result"
                     : "never ran");
    }
    const std::vector<Spot> own = search.query.find_in_own_files();
    const bool is_absent_from_own = own.empty() && !search.query.own_files().empty();
    const std::string path = own.empty() ? search.query.file() : own.front().file->path();
    if (!is_absent_from_own) runtimes_->require_adapter(search, language_of(path), !own.empty());
    if (own.empty()) {
      std::string absence = search.query.explain_absence(search.loaded);
      if (search.point.optional) return absence;
      throw std::runtime_error(search.complaint("does not exist: " + absence));
    }
    std::string unseen = cat("no process that had miscue's adapter loaded ", base_name(path),
                             "; if one without it did: ", adapter_needs(language_of(path)));
    if (search.point.optional) throw ProgramTrouble(search.complaint("cannot be seen: " + unseen));
    return unseen;
  }

  Selection<CodeSelector> points_;
  const SourceContext& run_;
  std::optional<Project> project_;
  PlaceSearches searches_;
  std::optional<StepLog> steps_;
  std::optional<NativeSource> native_;
  std::optional<RuntimeSource> runtimes_;
};

}  // namespace

void CodeSelector::add_sources(const Selection<CodeSelector>& points, const SourceContext& run, PointSources& sources) {
  if (!points.empty() || run.steps != nullptr) sources.push_back(std::make_unique<CodeSource>(points, run));
}

}  // namespace miscue
