#pragma once

#include <csignal>
#include <string>
#include <variant>
#include <vector>

#include "runner/model/chain.h"
#include "runner/scenario/checks.h"
#include "runner/scenario/point_table.h"

namespace miscue {

/// The entries of `order` that the runner carries out itself.
namespace action {

struct Run {
  std::string command;
  bool operator==(const Run&) const = default;
};

struct Kill {
  /// The process that matched a point; a service, by name; or those whose command line matches.
  std::variant<PointId, std::string, Matcher> target;
  int signal = SIGKILL;
  bool operator==(const Kill&) const = default;
};

struct Restart {
  std::string service;
  bool operator==(const Restart&) const = default;
};

struct Sleep {
  Duration duration{};
  bool operator==(const Sleep&) const = default;
};

struct Until {
  Checks checks;
  bool operator==(const Until&) const = default;
};

}  // namespace action

/// One entry of `order`.
using Entry = std::variant<Moment, action::Run, action::Kill, action::Restart, action::Sleep, action::Until>;

/// The independent lists of `order`.
using Entries = std::vector<std::vector<Entry>>;

/// The names that an order may use.
struct OrderNames {
  PointTable& points;
  Strings services;
  const std::vector<Agent>& agents;
};

Entries parse_order(const Field& field, const OrderNames& known);

std::vector<Chain> chains_of(const Entries& order);

}  // namespace miscue
