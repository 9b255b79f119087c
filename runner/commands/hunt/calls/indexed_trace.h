#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <vector>

#include "runner/commands/trace/pattern.h"

namespace miscue {

using Op = Trace::Op;
using OpIndex = uint32_t;

/// Stands for what an operation is, and is the same for it in every run.
using Site = uint64_t;

/// One observed run, with each operation given a name that holds from run to run.
class IndexedTrace {
 public:
  IndexedTrace(std::shared_ptr<const RunRecord> record, const Vocabulary& vocabulary);

  [[nodiscard]] const RunRecord& record() const { return *record_; }
  [[nodiscard]] const std::vector<Op>& ops() const { return record_->trace.ops; }
  [[nodiscard]] const std::string& word(Trace::Word word) const { return record_->trace.words[word]; }

  /// 0 for start-up noise.
  [[nodiscard]] Site place(OpIndex op) const { return places_[op]; }
  /// How many operations had that place before this one.
  [[nodiscard]] uint32_t ordinal(OpIndex op) const { return ordinals_[op]; }
  /// The place, and the errno that it ended with.
  [[nodiscard]] uint64_t outcome(OpIndex op) const { return mix(places_[op], error_of(ops()[op].value)); }

  /// A selector for just this operation. With `held`, it is for a run in which that one's thread stops there.
  [[nodiscard]] Pattern describe(OpIndex op, std::optional<OpIndex> held = {}) const;
  /// The operations that fit, whatever `nth` says.
  [[nodiscard]] std::vector<OpIndex> find(const Pattern& pattern) const;

  /// The longest time in which no operation began or ended.
  [[nodiscard]] uint32_t longest_silence_us() const;

 private:
  [[nodiscard]] std::string lasting_thread(const Op& op) const;

  std::shared_ptr<const RunRecord> record_;
  const Vocabulary& vocabulary_;
  PatternMaker writer_;
  std::vector<Site> places_;
  std::vector<uint32_t> ordinals_;
};

/// What the runs that passed have in common.
class PassingRuns {
 public:
  void add(const IndexedTrace& run);

  /// Whether every one of them had this operation, so that its selector can be expected to match again.
  [[nodiscard]] bool is_steady(const IndexedTrace& run, OpIndex op) const;
  /// Whether none of them had it, or had it end like this.
  [[nodiscard]] bool is_new(const IndexedTrace& run, OpIndex op) const { return !outcomes_.contains(run.outcome(op)); }
  /// The most times that any of them came to a place.
  [[nodiscard]] uint32_t most(Site place) const;

  uint32_t longest_silence_us = 0;
  /// Of the slowest, traced.
  Duration duration{};

 private:
  struct Counts {
    uint32_t least = 0;
    uint32_t most = 0;
    uint32_t now = 0;
  };

  boost::unordered_flat_map<Site, Counts> counts_;
  boost::unordered_flat_set<uint64_t> outcomes_;
  size_t runs_ = 0;
};

}  // namespace miscue
