#include "runner/commands/hunt/placeholders.h"

#include <cstdlib>

#include "fixture/base/surroundings.h"
#include "runner/secrets/guess.h"

namespace miscue {

std::string Placeholders::new_variable(const std::string& value) {
  const std::string& name = used_.emplace_back(cat("MISCUE_SECRET_", used_.size() + 1));
  setenv(name.c_str(), value.c_str(), 1);
  return name;
}

std::string Placeholders::variable_with(const std::string& value) {
  for (const auto& [name, its] : inherited_environment()) {
    if (its != value || !is_variable_name(name)) continue;
    if (!is_among(used_, name)) used_.push_back(name);
    return name;
  }
  return new_variable(value);
}

Command Placeholders::command(const Strings& words) {
  secrets_.find_in(join(words, " "));
  Command command;
  for (const std::string& word : words) {
    std::string source;
    size_t done = 0;
    for (const Secrets::Part part : secrets_.parts_of(word)) {
      source += cat(Text::literal(word.substr(done, part.from - done)).source, "${",
                    variable_with(word.substr(part.from, part.to - part.from)), "}");
      done = part.to;
    }
    command.args.push_back({source + Text::literal(word.substr(done)).source});
  }
  return command;
}

void Placeholders::put_in_env(Scenario& scenario) {
  for (auto& [name, text] : scenario.env) {
    const std::string value = text.source;
    const bool is_secret = secrecy_of_variable(name, value) == Secrecy::kSure || !telltales_in(value).empty();
    if (!is_secret || Text{value}.has_variables()) continue;
    secrets_.find_in_variable(name, value);
    // Mostly it is a fake key, for which any will do. Its own name would let in the user's real one.
    text = {cat("${", new_variable(value), ":-", Secrets::kStandIn, "}")};
  }
}

std::string Placeholders::comment() const {
  return used_.empty() ? "" : cat("# These variables stand for what may be secrets: ", join(used_, ", "), ".\n");
}

}  // namespace miscue
