#pragma once

#include "runner/scenario/scenario.h"
#include "runner/secrets/secrets.h"

namespace miscue {

/// Puts variables in place of the secrets in what a hunt starts from, since that goes into a file to commit. A secret
/// that is in no variable yet gets one of this process, so that the hunt's own runs still have it.
class Placeholders {
 public:
  Command command(const Strings& words);

  /// In a scenario's `env`, only for what is sure to be a secret. Its file has the other values in the open anyway.
  void put_in_env(Scenario& scenario);

  /// A line for the top of the file that names the variables, or nothing.
  [[nodiscard]] std::string comment() const;

  [[nodiscard]] const Secrets& secrets() const { return secrets_; }

 private:
  std::string new_variable(const std::string& value);
  std::string variable_with(const std::string& value);

  Secrets secrets_ = Secrets::of_environment();
  Strings used_;
};

}  // namespace miscue
