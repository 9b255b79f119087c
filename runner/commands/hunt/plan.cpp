#include "runner/commands/hunt/plan.h"

#include <algorithm>

namespace miscue {
namespace {

std::string verb_for(const Pattern& selector) {
  if (selector.family == Family::kOther) return "passes";
  if (selector.mode == OpenMode::kCreate) return "creates";
  // In the order of the families.
  constexpr std::array kVerbs = {"opens",           "checks",  "reads", "writes",  "closes",  "lists",    "renames",
                                 "links",           "removes", "makes", "removes", "empties", "chmods",   "syncs",
                                 "locks",           "unlocks", "binds", "listens", "accepts", "connects", "spawns",
                                 "starts a thread", "runs",    "exits", "waits",   "signals", "sleeps"};
  static_assert(kVerbs.size() == static_cast<size_t>(Family::kOther));
  return kVerbs[static_cast<size_t>(selector.family)];
}

std::string object_of(const Pattern& selector) {
  if (!selector.path.empty()) return selector.path;
  if (selector.port != OperationRecord::kNone) return cat("port ", selector.port);
  if (!selector.data.empty()) return quote(selector.data);
  return selector.fd != OperationRecord::kNone ? cat("fd ", selector.fd) : "";
}

std::string doing(const Party& party) {
  const std::string object = object_of(party.selector);
  return cat(party.who, " ", verb_for(party.selector), object.empty() ? "" : " ", object);
}

/// The first few runs of letters and digits, without endings such as ".py".
std::string identifier(std::string_view text, size_t most) {
  Strings parts = {""};
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) == 0) {
      parts.emplace_back();
    } else {
      parts.back() += static_cast<char>(std::tolower(letter));
    }
  }
  std::erase_if(parts, [](const std::string& part) { return contains("  sh py js mjs cjs ts rb ", " " + part + " "); });
  parts.resize(std::min(parts.size(), most));
  return join(parts, "_");
}

std::string name_for(const Party& party, const std::string& verb) {
  const Pattern& selector = party.selector;
  Strings parts = {identifier(party.who, 2), identifier(verb, 3)};
  if (verb != "starts")
    parts.push_back(identifier(selector.path.empty() ? selector.data : base_name(selector.path), 2));
  std::erase(parts, "");
  return join(parts, "_");
}

}  // namespace

Score::Score(const Plan& plan, Strings taken) : taken_(std::move(taken)) {
  const auto point = [this](const Party& party) { return add(party, name_for(party, verb_for(party.selector))); };
  Strings pins;
  for (const Perturbation& perturbation : plan) {
    const std::string held =
        add(perturbation.held, name_for(perturbation.held, verb_for(perturbation.held.selector)), perturbation.inject);
    if (!perturbation.has_list()) continue;
    const std::string start = perturbation.other_starts
                                  ? add(*perturbation.other_starts, name_for(*perturbation.other_starts, "starts"))
                                  : "";
    // Nothing ever comes to this point, so the runner gives up on it.
    const std::string other = perturbation.until ? point(*perturbation.until) : unused("nothing_else_moves");
    if (!perturbation.until) points_.push_back(other + ": {optional: true}");
    // In the order of the forms.
    Strings entries = std::array<Strings, 5>{{{held + ".reached", start, other, held},
                                              {held + ".reached", start, other, held, other + ".returned"},
                                              {held + ".reached", start, other + ".reached", held, other},
                                              {held, start, other, held + ".returned"},
                                              {other, held}}}[static_cast<size_t>(perturbation.form)];
    std::erase(entries, "");
    for (std::string& entry : entries) {
      if (identifier(entry, SIZE_MAX) != replace_all(entry, ".", "_")) entry = quote(entry);
    }
    // Pins that follow on from one another are one list.
    const bool is_pin = perturbation.form == Perturbation::Form::kPinned;
    if (is_pin && !pins.empty() && pins.back() == entries.front()) {
      entries.insert(entries.begin(), pins.begin(), pins.end() - 1);
      lists_.pop_back();
    }
    pins = is_pin ? entries : Strings();
    lists_.push_back(cat("[", join(entries, ", "), "]"));
  }
}

std::string Score::unused(const std::string& name) {
  std::string free = name;
  for (int number = 2; std::ranges::count(taken_, free) > 0; ++number) free = cat(name, "_", number);
  return taken_.emplace_back(free);
}

std::string Score::add(const Party& party, const std::string& name, const std::string& inject) {
  const auto known = std::ranges::find(names_, party.selector, &std::pair<Pattern, std::string>::first);
  if (known != names_.end()) return known->second;
  const bool is_named = party.selector.family == Family::kOther;
  const std::string own = is_named ? party.selector.data : unused(name);
  Strings filters = {party.selector.filters(), inject.empty() ? "" : "inject: " + inject,
                     party.is_optional ? "optional: true" : ""};
  std::erase(filters, "");
  points_.push_back(cat(is_named ? quote(own) : own, ": {", join(filters, ", "), "}"));
  return names_.emplace_back(party.selector, own).second;
}

const std::string& Score::name_of(const Party& party) const {
  return std::ranges::find(names_, party.selector, &std::pair<Pattern, std::string>::first)->second;
}

std::string tell_story(const Plan& plan) {
  Strings clauses;
  for (const Perturbation& perturbation : plan) {
    const bool is_on_return = perturbation.form == Perturbation::Form::kOnReturn;
    if (!perturbation.inject.empty()) {
      clauses.push_back(perturbation.until ? cat(perturbation.until->who, " gets what ", perturbation.held.who,
                                                 " writes in two pieces")
                                           : cat(doing(perturbation.held), " and gets ", perturbation.inject));
    } else if (!perturbation.until) {
      clauses.push_back(cat("there is a long pause ", is_on_return ? "after " : "before ", doing(perturbation.held)));
    } else if (perturbation.form == Perturbation::Form::kRightBefore) {
      clauses.push_back(cat(doing(perturbation.held), " just before ", doing(*perturbation.until)));
    } else if (perturbation.form != Perturbation::Form::kPinned) {
      clauses.push_back(
          cat(doing(*perturbation.until), is_on_return ? " right after " : " before ", doing(perturbation.held)));
    }
  }
  return printable(join(clauses, ", and "));
}

}  // namespace miscue
