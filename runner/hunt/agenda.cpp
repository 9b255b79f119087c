#include "runner/hunt/agenda.h"

#include <algorithm>

namespace miscue {
namespace {

constexpr size_t kDeepest = 3;
constexpr size_t kMostFromOneRun = 100;
constexpr size_t kMostOpsKept = 1'000'000;

constexpr int kWasPrevented = 60;
constexpr int kIsUnknown = 60;
constexpr int kAfterSomethingNew = 40;

}  // namespace

Agenda::Agenda(const std::shared_ptr<const Study>& run, const Norm& norm, Options options)
    : norm_(norm), options_(options) {
  const auto source = std::make_shared<Source>(Source{run});
  std::unordered_set<uint64_t> known;
  for (const Idea& idea : ideas_from(*run, norm, options.faults)) {
    const uint64_t identity = idea.identity(*run);
    // By what the idea is and not by its rank, since each shard has observed its own runs.
    if (!known.insert(identity).second || !options.shard.has(identity)) continue;
    first_.push_back({source, idea, identity});
    ++counts_[static_cast<size_t>(idea.kind)].all;
  }
  std::ranges::sort(first_, {}, [this](const Entry& entry) { return rank(entry); });
}

std::pair<int, uint64_t> Agenda::rank(const Entry& entry) const {
  return {entry.idea.promise + (prevented_.contains(entry.identity) ? kWasPrevented : 0),
          mix(entry.identity, options_.seed)};
}

std::optional<Agenda::Item> Agenda::next(bool go_deep) {
  const bool is_deep = first_.empty() || (go_deep && !deep_.empty() && ++turns_ % 2 == 0);
  std::vector<Entry>& entries = is_deep ? deep_ : first_;
  if (entries.empty()) return std::nullopt;
  if (is_deep)
    std::swap(*std::ranges::max_element(deep_, {}, [this](const Entry& one) { return rank(one); }), deep_.back());
  const Entry entry = std::move(entries.back());
  entries.pop_back();
  ++(is_deep ? deep_tried_ : counts_[static_cast<size_t>(entry.idea.kind)].tried);
  Item item{entry.source->plan, entry.idea.kind, entry.identity, entry.source->depth + 1};
  for (Twist& twist : entry.idea.twists(*entry.source->run)) item.plan.push_back(std::move(twist));
  return item;
}

void Agenda::build_on(const Item& item, const std::shared_ptr<const Study>& run) {
  if (item.depth == kDeepest || ops_kept_ + run->ops().size() > kMostOpsKept) return;
  bool is_novel = false;
  bool is_unusual = false;
  for (OpIndex op = 0; op < run->ops().size(); ++op) {
    if (run->place(op) == 0 || !norm_.is_new(*run, op)) continue;
    is_unusual = true;
    is_novel = outcomes_.insert(run->outcome(op)).second || is_novel;
  }
  if (item.depth > 1 && !is_novel) return;

  const auto source = std::make_shared<Source>(Source{run, item.plan, item.depth});
  std::vector<Entry> entries;
  for (Idea idea : ideas_from(*run, norm_, false)) {
    const uint64_t identity = idea.identity(*run);
    const bool is_unknown = norm_.most(run->place(idea.op)) == 0;
    if (idea.kind != Idea::Kind::kPair && !(is_unknown && idea.kind == Idea::Kind::kHold)) continue;
    if (identity == item.identity || !(is_unusual || prevented_.contains(identity))) continue;
    idea.promise += (is_unknown ? kIsUnknown : 0) + (is_unusual ? kAfterSomethingNew : 0) + (is_novel ? 10 : 0) -
                    static_cast<int>(20 * item.depth);
    entries.push_back({source, idea, identity});
  }
  std::ranges::sort(entries, std::greater(), [this](const Entry& entry) { return rank(entry); });
  entries.erase(entries.begin() + static_cast<ptrdiff_t>(std::min(entries.size(), kMostFromOneRun)), entries.end());
  if (!entries.empty()) ops_kept_ += run->ops().size();
  std::ranges::move(entries, std::back_inserter(deep_));
}

}  // namespace miscue
