#include "runner/commands/hunt/calls/candidate_queue.h"

#include <algorithm>

#include "runner/commands/hunt/calls/tools.h"

namespace miscue {
namespace {

/// Each level multiplies the candidates, and a race that needs more is too rare to be the one reported.
constexpr size_t kDeepest = 3;
/// No budget would get further down the list of one run.
constexpr size_t kMostFromOneRun = 100;
/// The runs that candidates refer to stay in memory, at about 100 MB for this many operations.
constexpr size_t kMostOpsKept = 1'000'000;

/// What is added to a promise in the second round. Each lifts a candidate over most of those that lack it.
constexpr int kWasPrevented = 60;
constexpr int kIsUnknown = 60;
constexpr int kAfterSomethingNew = 40;

}  // namespace

CandidateQueue::CandidateQueue(const std::shared_ptr<const IndexedTrace>& run, const PassingRuns& passing,
                               Options options)
    : passing_(passing), options_(std::move(options)) {
  const auto source = std::make_shared<Source>(Source{run});
  std::unordered_set<uint64_t> known;
  for (const Candidate& candidate : ranked_candidates(*run, options_.faults)) {
    const uint64_t identity = candidate.identity(*run);
    // By what the candidate is and not by its rank, since each shard has observed its own runs.
    if (!known.insert(identity).second || !options_.shard.has(identity)) continue;
    first_.push_back({source, candidate, identity});
    ++counts_[static_cast<size_t>(candidate.kind)].all;
  }
  std::ranges::sort(first_, {}, [this](const Entry& entry) { return rank(entry); });
}

std::vector<Candidate> CandidateQueue::ranked_candidates(const IndexedTrace& run, bool faults) const {
  constexpr int kIsOfTools = 100;
  constexpr int kIsInFocus = 40;
  const std::vector<bool> of_tools = find_tools_work(run);
  const Focus& focus = options_.focus;
  const bool has_focus = focus.is_exclusive() || !focus.output().empty();
  std::vector<Candidate> ranked;
  for (Candidate candidate : candidates_from(run, passing_, faults)) {
    const OpIndex other = candidate.other != 0 ? candidate.other : candidate.op;
    const auto is_named = [&](OpIndex op) { return focus.names(run.record().trace.to_record(run.ops()[op])); };
    const bool is_in_focus = has_focus && (is_named(candidate.op) || is_named(other));
    candidate.is_of_tools = of_tools[candidate.op] || of_tools[other];
    candidate.promise += candidate.is_of_tools ? -kIsOfTools : is_in_focus ? kIsInFocus : 0;
    if (is_in_focus || !focus.is_exclusive()) ranked.push_back(candidate);
  }
  return ranked;
}

std::pair<int, uint64_t> CandidateQueue::rank(const Entry& entry) const {
  return {entry.candidate.promise + (prevented_.contains(entry.identity) ? kWasPrevented : 0),
          mix(entry.identity, options_.seed)};
}

bool CandidateQueue::is_promising() const {
  constexpr int kLeastPromise = 60;
  return (!first_.empty() && first_.back().candidate.promise >= kLeastPromise) ||
         std::ranges::any_of(deep_, [](const Entry& entry) { return !entry.candidate.is_of_tools; });
}

std::optional<CandidateQueue::Item> CandidateQueue::next(bool go_deep) {
  const bool is_deep = first_.empty() || (go_deep && !deep_.empty() && ++turns_ % 2 == 0);
  std::vector<Entry>& entries = is_deep ? deep_ : first_;
  if (entries.empty()) return std::nullopt;
  if (is_deep)
    std::swap(*std::ranges::max_element(deep_, {}, [this](const Entry& one) { return rank(one); }), deep_.back());
  const Entry entry = std::move(entries.back());
  entries.pop_back();
  ++(is_deep ? deep_tried_ : counts_[static_cast<size_t>(entry.candidate.kind)].tried);
  Item item{entry.source->plan, entry.candidate.kind, entry.identity, entry.source->depth + 1};
  for (Perturbation& perturbation : entry.candidate.perturbations(*entry.source->run))
    item.plan.push_back(std::move(perturbation));
  return item;
}

void CandidateQueue::build_on(const Item& item, const std::shared_ptr<const IndexedTrace>& run) {
  if (item.depth == kDeepest || ops_kept_ + run->ops().size() > kMostOpsKept) return;
  bool is_novel = false;
  bool is_unusual = false;
  for (OpIndex op = 0; op < run->ops().size(); ++op) {
    if (run->place(op) == 0 || !passing_.is_new(*run, op)) continue;
    is_unusual = true;
    is_novel = outcomes_.insert(run->outcome(op)).second || is_novel;
  }
  if (item.depth > 1 && !is_novel) return;

  const auto source = std::make_shared<Source>(Source{run, item.plan, item.depth});
  std::vector<Entry> entries;
  for (Candidate candidate : ranked_candidates(*run, false)) {
    const uint64_t identity = candidate.identity(*run);
    const bool is_unknown = passing_.most(run->place(candidate.op)) == 0;
    if (candidate.kind != Candidate::Kind::kPair && !(is_unknown && candidate.kind == Candidate::Kind::kHold)) continue;
    if (identity == item.identity || !(is_unusual || prevented_.contains(identity))) continue;
    candidate.promise += (is_unknown ? kIsUnknown : 0) + (is_unusual ? kAfterSomethingNew : 0) + (is_novel ? 10 : 0) -
                         static_cast<int>(20 * item.depth);
    entries.push_back({source, candidate, identity});
  }
  std::ranges::sort(entries, std::greater(), [this](const Entry& entry) { return rank(entry); });
  entries.erase(entries.begin() + static_cast<ptrdiff_t>(std::min(entries.size(), kMostFromOneRun)), entries.end());
  if (!entries.empty()) ops_kept_ += run->ops().size();
  std::ranges::move(entries, std::back_inserter(deep_));
}

}  // namespace miscue
