#include "runner/verdict/series.h"

#include <algorithm>

#include "runner/scenario/write.h"

namespace miscue {
namespace {

/// Each slow entry of an order needs one. Lists that wait for each other could ask for them without end.
constexpr size_t kMostExperiments = 12;

const std::optional<Wait>& wait_at(const RunRecord& record, EntryId entry) {
  return record.entries[entry.chain][entry.index].wait;
}

}  // namespace

std::optional<Series::Run> Series::next() {
  if (inquiry_ ? inquiry_->run.has_value() : unstarted_ == 0) return std::nullopt;
  Run run{++last_id_, inquiry_ ? holds_for(*inquiry_) : holds_};
  if (inquiry_) {
    inquiry_->run = run.id;
  } else {
    --unstarted_;
  }
  ++under_way_;
  return run;
}

Holds Series::holds_for(const Inquiry& inquiry) const {
  Holds holds = holds_;
  const RunRecord& first = inquiry.attempts.front().record;
  // An entry that only just came in time must not keep the next run from getting as far.
  for (size_t chain = 0; chain < first.entries.size(); ++chain) {
    for (EntryId entry{chain, 0}; entry.index < first.entries[chain].size(); ++entry.index) {
      const std::optional<Wait>& wait = wait_at(first, entry);
      if (!wait || !wait->came_us || first.entries[chain][entry.index].fate != Fate::kInTurn) continue;
      holds[entry] = std::max(holds[entry], Duration(std::max(wait->hold_us, 2 * (*wait->came_us - wait->from_us))));
    }
  }
  const Duration hold = holds[inquiry.entry] = inquiry.experiment.next_hold();
  // Giving up on another list first could be what lets the entry come. Near holds are too short to cost it a deadline.
  for (const EntryId rival : inquiry.rivals) {
    const Duration usual(wait_at(first, rival)->hold_us);
    if (hold >= usual && hold <= usual * 3 / 2) holds[rival] = hold + usual / 8;
  }
  return holds;
}

std::vector<RunRecord> Series::take(size_t id, RunRecord record) {
  --under_way_;
  Attempt attempt{std::move(record)};
  if (inquiry_ && inquiry_->run == id) {
    continue_inquiry(std::move(attempt));
  } else {
    set_aside_.push_back(std::move(attempt));
  }
  for (; !inquiry_ && !set_aside_.empty(); set_aside_.pop_front()) settle(std::move(set_aside_.front()));
  return std::exchange(settled_, {});
}

void Series::abandon() {
  unstarted_ = 0;
  inquiry_.reset();
  set_aside_.clear();
}

std::optional<Sample> Series::sample_of(const RunRecord& record, EntryId entry) const {
  if (!record.error.empty() || !wait_at(record, entry)) return std::nullopt;
  const Wait& wait = *wait_at(record, entry);
  const auto stall = std::ranges::find(record.stalls, entry, &Stall::entry);
  // A run that was proved to be blocked there needs no experiment.
  if (stall != record.stalls.end() && stall->ground != Ground::kPatience) return std::nullopt;
  return Sample{.hold = Duration(wait.hold_us),
                .came_after = Duration(wait.came_us.value_or(record.exit_us) - wait.from_us),
                .starved = Duration(wait.starved_us),
                .stayed_away = stall != record.stalls.end(),
                .fails = judge(scenario_, record).fails};
}

bool Series::counts_as_failure(const RunRecord& record) const {
  const Verdict verdict = judge(scenario_, record);
  return verdict.bug_shows || (verdict.fails && options_.counts_every_failure);
}

void Series::settle(Attempt attempt) {
  RunRecord& record = attempt.record;
  for (Stall& stall : record.stalls) {
    if (!is_unproved(stall)) continue;
    const EntryId entry = stall.entry();
    const Sample sample = *sample_of(record, entry);
    if (const auto known = proofs_.find(entry); known != proofs_.end() && known->second.agrees(sample)) {
      stall.proof = proof_at(entry, known->second);
      continue;
    }
    // A program that hung would make every run of an experiment wait out the time-out.
    const bool hung = record.timed_out && !wait_at(record, entry)->came_us;
    if (hung || attempt.experiments == kMostExperiments) break;
    // It was begun before an experiment found that this entry needs a longer hold.
    if (holds_.contains(entry) && sample.hold < holds_.at(entry) && !attempt.failure && !counts_as_failure(record)) {
      ++unstarted_;
      return;
    }
    return open_inquiry(std::move(attempt), stall);
  }
  // The hold may have reached the deadline of a program that waits, which only an experiment can tell from a failure.
  for (const auto& [entry, proof] : proofs_) {
    const std::optional<Sample> sample = sample_of(record, entry);
    if (sample && !sample->stayed_away && proof.fails_late(*sample) && attempt.experiments == 0)
      return open_inquiry(std::move(attempt), {entry.chain, entry.index});
  }
  give_verdict(std::move(attempt));
}

void Series::give_verdict(Attempt attempt) {
  const Verdict verdict = judge(scenario_, attempt.record);
  if (attempt.failure && !verdict.fails && verdict.result != Result::kError) {
    if (counts_as_failure(*attempt.failure) || verdict.order != OrderOutcome::kForced) {
      attempt.record = *std::move(attempt.failure);
    } else {
      attempt.record.warnings.emplace_back(
          "an earlier run failed, in which the holds were lifted too soon to force the order");
    }
  }
  settled_.push_back(std::move(attempt.record));
}

void Series::open_inquiry(Attempt attempt, const Stall& stall) {
  const EntryId entry = stall.entry();
  Inquiry inquiry{entry, {*patience_for(scenario_, entry), *sample_of(attempt.record, entry)}};
  for (const Stall& other : attempt.record.stalls) {
    if (other.chain != entry.chain && is_unproved(other) &&
        wait_at(attempt.record, other.entry())->from_us < stall.at_us)
      inquiry.rivals.push_back(other.entry());
  }
  ++attempt.experiments;
  inquiry.attempts.push_back(std::move(attempt));
  proofs_.erase(entry);
  inquiry_ = std::move(inquiry);
}

void Series::continue_inquiry(Attempt attempt) {
  Inquiry& inquiry = *inquiry_;
  inquiry.run.reset();
  const std::optional<Sample> sample = sample_of(attempt.record, inquiry.entry);
  inquiry.attempts.push_back(std::move(attempt));
  if (sample) inquiry.experiment.add(*sample);
  if (!sample || inquiry.experiment.finding() != Experiment::Finding::kOpen) close_inquiry();
}

std::string Series::proof_at(EntryId entry, const Experiment& experiment) const {
  return experiment.proof(Spelling(scenario_).entry(entry));
}

// The experiment's other runs with a full hold are as good as those that are still to be made.
void Series::use_spare_runs(Inquiry& inquiry) {
  const std::vector<Sample>& samples = inquiry.experiment.samples();
  for (size_t i = 0; i < samples.size() && unstarted_ > 0; ++i) {
    const Sample& sample = samples[i];
    if (i == inquiry.experiment.witness() || sample.fails || sample.hold < samples[inquiry.experiment.witness()].hold)
      continue;
    Attempt& spare = set_aside_.emplace_back(Attempt{inquiry.attempts[i].record});
    std::ranges::find(spare.record.stalls, inquiry.entry, &Stall::entry)->proof =
        proof_at(inquiry.entry, inquiry.experiment);
    --unstarted_;
  }
}

void Series::close_inquiry() {
  Inquiry inquiry = *std::exchange(inquiry_, std::nullopt);
  const Experiment& experiment = inquiry.experiment;
  const bool waits = experiment.finding() == Experiment::Finding::kWaits;
  // Where it is still open, the last run went another way, and speaks for itself.
  const size_t chosen =
      experiment.finding() == Experiment::Finding::kOpen ? inquiry.attempts.size() - 1 : experiment.witness();

  std::optional<RunRecord> failure = std::move(inquiry.attempts.front().failure);
  for (size_t i = 0; i < experiment.samples().size() && !(failure && counts_as_failure(*failure)); ++i) {
    const Sample& sample = experiment.samples()[i];
    if (sample.fails && !(waits && experiment.fails_late(sample))) failure = inquiry.attempts[i].record;
  }
  const size_t experiments = inquiry.attempts.front().experiments;
  if (waits) use_spare_runs(inquiry);
  Attempt attempt = std::move(inquiry.attempts[chosen]);
  attempt.failure = std::move(failure);
  attempt.experiments = experiments;

  const auto own_stall = std::ranges::find(attempt.record.stalls, inquiry.entry, &Stall::entry);
  if (waits) {
    holds_[inquiry.entry] = experiment.samples()[chosen].hold;
    own_stall->proof = proof_at(inquiry.entry, experiment);
    proofs_.insert_or_assign(inquiry.entry, experiment);
  } else if (experiment.finding() != Experiment::Finding::kOpen && own_stall != attempt.record.stalls.end()) {
    attempt.experiments = kMostExperiments;
  } else if (experiment.finding() == Experiment::Finding::kComes) {
    const Sample& came = experiment.samples()[chosen];
    holds_[inquiry.entry] = std::max({came.hold, 2 * came.came_after, *patience_for(scenario_, inquiry.entry)});
    // What another list was shown to wait for may have been just this, which was given up on too soon.
    std::erase_if(proofs_, [&inquiry](const auto& proof) { return proof.first.chain != inquiry.entry.chain; });
  }
  set_aside_.push_front(std::move(attempt));
}

}  // namespace miscue
