#pragma once

#include <csignal>
#include <string>
#include <variant>
#include <vector>

#include "runner/model/chain.h"
#include "runner/points/point.h"
#include "runner/scenario/checks.h"

namespace miscue {

/// The entries of `order` that the runner carries out itself.
namespace action {

struct Run {
  std::string command;
};

struct Kill {
  /// The process that matched a point; a service, by name; or those whose command line matches.
  std::variant<PointId, std::string, Matcher> target;
  int signal = SIGKILL;
};

struct Restart {
  std::string service;
};

struct Sleep {
  Duration duration{};
};

struct Until {
  Checks checks;
};

}  // namespace action

/// One entry of `order`.
struct Entry {
  std::variant<Moment, action::Run, action::Kill, action::Restart, action::Sleep, action::Until> what;
  /// As the file has it.
  std::string text;
  Place place;
};

/// The independent lists of `order`.
using Entries = std::vector<std::vector<Entry>>;

/// The names that an order may use.
struct OrderNames {
  PointTable& points;
  Strings services;
  Strings agents;
};

Entries parse_order(const Field& field, const OrderNames& names_in_use);

std::vector<Chain> chains_of(const Entries& order);

}  // namespace miscue
