#pragma once

#include <string>
#include <vector>

#include "runner/scenario/checks.h"
#include "runner/secrets/secrets.h"
#include "runner/verdict/verdict.h"

namespace miscue {

/// For comparing texts that have counts or ids in them, which differ from one run to the next.
std::string without_digits(std::string text);

/// How one kind of failure looks, so that it is told from others and can be written as `bug.shows`.
class Symptom {
 public:
  /// `usual` is what runs that pass print.
  Symptom(const RunRecord& failed, const std::string& usual, Secrets secrets = {});

  /// Whether a run that failed shows the most telling of the signs, whatever numbers it has in it.
  [[nodiscard]] bool is_in(const RunRecord& failed) const;

  /// Drops the signs that another run of the same failure lacks, such as times. Returns false if it ended in another
  /// way.
  bool narrow(const RunRecord& failed);

  /// Whether the output of a run that failed elsewhere seems to tell of this failure.
  [[nodiscard]] bool is_like(const std::string& output) const;

  [[nodiscard]] bool is_hang() const { return is_hang_; }

  /// Nothing if only the scenario's own checks tell the failure from a pass.
  [[nodiscard]] std::optional<Checks> shows() const;
  /// The same on one line, for a message.
  [[nodiscard]] std::string checks() const { return shows() ? flow(write_checks(*shows())) : ""; }

 private:
  struct Sign {
    std::string stream;
    std::string text;
    int weight;

    [[nodiscard]] bool is_in(const RunRecord& run) const;
  };

  [[nodiscard]] bool ends_like(const RunRecord& run) const;

  bool is_hang_;
  int exit_;
  /// The most telling first.
  std::vector<Sign> signs_;
};

}  // namespace miscue
