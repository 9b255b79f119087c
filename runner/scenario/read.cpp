#include "runner/scenario/read.h"

#include <algorithm>

#include "runner/scenario/write.h"

namespace miscue {
namespace {

Command parse_command(const Field& field) {
  Command command;
  if (!field.is_list()) {
    command.line = field.string();
  } else {
    for (const Field& arg : field.items()) command.args.push_back(arg.text());
  }
  if (field.is("") || (field.is_list() && command.args.empty())) field.expected("a command");
  return command;
}

Duration parse_limit(const Field& field) {
  const Duration limit = field.duration();
  if (limit == Duration::zero()) field.expected("a duration longer than nothing");
  return limit;
}

std::vector<Agent> parse_agents(const Field& field) {
  std::vector<Agent> agents;
  for (const auto& [key, value] : field.entries()) {
    std::string name = key.string();
    if (name.empty() || name == "." || name == ".." || contains(name, "/")) {
      key.fail("an agent's name is the name of its program", "it cannot be empty or have a \"/\"");
    }
    agents.push_back(parse_agent(std::move(name), value));
  }
  return agents;
}

Service parse_service(const MapEntry& entry, const std::vector<Agent>& agents) {
  Service service{.name = entry.key.string()};
  if (!entry.value.is_map()) {
    service.run = parse_command(entry.value);
    return service;
  }
  Fields fields(entry.value);
  if (const auto run = fields.require("run")) service.run = parse_command(*run);
  if (const auto ready = fields.find("ready"); ready && ready->is_scalar()) {
    service.ready.command = parse_check_command(*ready);
  } else if (ready) {
    service.ready = parse_checks(*ready, CheckTime::kDuringRun, agents);
  }
  return service;
}

SeedFile parse_seed_file(const MapEntry& entry) {
  const std::string& path = entry.key.node().text;
  const std::vector<std::string_view> parts = split(path, '/');
  if (path.starts_with('/') || std::ranges::find(parts, "..") != parts.end()) {
    entry.key.fail("\"files\" are written inside $MISCUE_TMP", "give a relative path without \"..\"");
  }
  return {entry.key.path(), entry.value.is_null() ? "" : entry.value.string()};
}

void parse_surroundings(Fields& fields, Scenario& scenario) {
  if (const auto cwd = fields.find("cwd")) scenario.cwd = cwd->path();
  if (const auto home = fields.find("home")) scenario.private_home = home->one_of({"inherit", "private"}) == 1;
  if (const auto isolate = fields.find("isolate"))
    scenario.isolates_network = isolate->one_of({"none", "network"}) == 1;
  if (const auto env = fields.find("env")) {
    for (const auto& [key, value] : env->entries()) {
      if (key.is("") || contains(key.node().text, "=")) key.fail("this cannot be the name of a variable");
      if (key.is("MISCUE_DIR") || key.is("MISCUE_TMP") || key.is("MISCUE_BIN")) key.fail("the runner sets this itself");
      scenario.env.emplace_back(key.string(), value.is_null() ? Text() : value.text());
    }
  }
  if (const auto files = fields.find("files")) {
    for (const MapEntry& entry : files->entries()) scenario.files.push_back(parse_seed_file(entry));
  }
  if (const auto setup = fields.find("setup")) {
    for (const Field& command : setup->items()) scenario.setup.push_back(parse_command(command));
  }
}

Bug parse_bug(const Field& field, const std::vector<Agent>& agents) {
  Fields fields(field);
  Bug bug;
  if (const auto shows = fields.require("shows")) {
    // Checks that ask nothing always hold.
    if (!shows->is_scalar() && shows->node().keys.empty()) shows->expected("at least one sign of the bug");
    bug.shows = parse_checks(*shows, CheckTime::kAfterRun, agents);
  }
  if (const auto open = fields.find("open")) bug.open = open->boolean();
  return bug;
}

/// A server is an agent that the runner starts, so each is added to those.
void parse_servers(const Field& field, std::vector<Agent>& agents) {
  for (const auto& [key, value] : field.entries()) {
    Agent server = parse_server(key.string(), value);
    const std::string prefix = variable_prefix(server.name);
    if (!is_variable_name(prefix)) {
      key.fail("a server's name becomes part of a variable",
               R"(start with a letter, then use digits, "-" and "_" too)");
    }
    for (const Agent& other : agents) {
      if (!other.is_server && other.name == server.name) key.fail("an agent has this name too", "rename one");
      if (other.is_server && variable_prefix(other.name) == prefix) {
        key.fail(cat("the server ", quote(other.name), " sets $", prefix, "_URL too"), "rename one");
      }
    }
    agents.push_back(std::move(server));
  }
}

Strings server_prefixes(const std::vector<Agent>& agents) {
  Strings prefixes;
  for (const Agent& agent : agents) {
    if (agent.is_server) prefixes.push_back(variable_prefix(agent.name));
  }
  return prefixes;
}

void refuse_idle_points(const std::optional<Field>& points, const Scenario& scenario) {
  for (const MapEntry& entry : points && points->is_map() ? points->entries() : std::vector<MapEntry>()) {
    const auto point = std::ranges::find(scenario.points, entry.key.node().text, &Point::name);
    if (point == scenario.points.end() || !point->every || point->inject ||
        scenario.orders(point - scenario.points.begin()))
      continue;
    Field(*entry.value.node().find("nth"), "nth", entry.value.problems())
        .fail(R"("nth: every" is for a point that has "inject", or is in the order)");
  }
}

void parse_top_level(const Field& root, Scenario& scenario) {
  Fields fields(root);
  if (const auto version = fields.find("miscue"); version && version->integer(1) != Scenario::kFormat) {
    version->fail(cat("this miscue reads version ", Scenario::kFormat, " of the format"), "the file needs a newer one");
  }
  if (const auto name = fields.find("name")) scenario.name = name->string();
  if (const auto run = fields.find("run")) scenario.run = parse_command(*run);
  if (const auto timeout = fields.find("timeout")) scenario.timeout = parse_limit(*timeout);
  if (const auto patience = fields.find("patience")) scenario.patience = parse_limit(*patience);
  parse_surroundings(fields, scenario);
  if (const auto agents = fields.find("agents")) scenario.agents = parse_agents(*agents);
  if (const auto servers = fields.find("servers")) parse_servers(*servers, scenario.agents);
  if (const auto links = fields.find("links")) scenario.links = parse_links(*links, server_prefixes(scenario.agents));
  if (const auto browser = fields.find("browser")) scenario.browser = browser->boolean();

  PointTable points(fields.find("points"), scenario.agents, scenario.links);
  OrderNames known{.points = points, .agents = scenario.agents};
  if (const auto services = fields.find("services")) {
    for (const MapEntry& entry : services->entries()) {
      known.services.push_back(scenario.services.emplace_back(parse_service(entry, scenario.agents)).name);
    }
  }
  if (const auto order = fields.find("order")) scenario.order = parse_order(*order, known);
  scenario.points = points.take();
  refuse_idle_points(fields.find("points"), scenario);
  if (const auto expect = fields.find("expect")) {
    scenario.expect = parse_checks(*expect, CheckTime::kAfterRun, scenario.agents);
  }
  if (const auto bug = fields.find("bug")) scenario.bug = parse_bug(*bug, scenario.agents);

  const bool has_more_than_agents = scenario.agents.empty() || !scenario.order.empty() || scenario.bug ||
                                    !scenario.services.empty() || root.node().find("expect") != nullptr;
  if (!scenario.run && has_more_than_agents) fields.require("run");
}

}  // namespace

bool is_one_agent(const Node& root) {
  return root.kind == Node::Kind::kList || root.find("dialect") != nullptr || root.find("calls") != nullptr ||
         root.find("do") != nullptr || root.find("serve") != nullptr;
}

Scenario read_scenario(const Node& root, Problems& problems) {
  Scenario scenario;
  const Field field(root, "the scenario", problems);
  if (is_one_agent(root)) {
    scenario.agents.push_back(parse_agent("", {root, "the agent", problems}));
  } else if (field.is_map()) {
    parse_top_level(field, scenario);
  } else if (field.is_null()) {
    problems.add({{1, 1}, 1, "the file is empty", "a scenario starts with \"run: COMMAND\""});
  } else {
    field.expected("a map of keys, or a list of behaviours");
  }
  if (!scenario.expect.exit) scenario.expect.exit = ExitCheck{0};
  if (problems.empty() && !scenario.is_one_agent())
    scenario.origin.value = std::make_shared<Scenario::Origin>(Scenario::Origin{root, write_tree(scenario)});
  return scenario;
}

}  // namespace miscue
