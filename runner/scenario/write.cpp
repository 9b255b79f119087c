#include "runner/scenario/write.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

/// Adds the key unless there is nothing in its value.
void add_filled(Node& map, const char* key, Node value) {
  if (!value.items.empty()) map.add(key, std::move(value));
}

Node write_entry(const Entry& entry, const Scenario& scenario) {
  const auto write_kill = [&scenario](const action::Kill& kill) {
    const auto target = Overloaded{[&scenario](PointId point) { return Node::word(scenario.points[point].name); },
                                   [](const std::string& service) { return Node::word(service); },
                                   [](const Matcher& process) { return Node::map("process", process.tree()); }};
    Node node = Node::map("kill", std::visit(target, kill.target));
    if (kill.signal != SIGKILL) node.add("signal", Node::scalar(signal_name(kill.signal)));
    return node;
  };
  const auto write_moment = [&scenario](Moment moment) {
    constexpr std::array kEndings = {".reached", ".blocked", "", ".returned"};
    return Node::word(scenario.points[moment.point].name + kEndings[static_cast<size_t>(moment.stage)]);
  };
  return std::visit(
      Overloaded{write_moment, write_kill,
                 [](const action::Run& run) { return Node::map("run", Node::word(run.command)); },
                 [](const action::Restart& restart) { return Node::map("restart", Node::word(restart.service)); },
                 [](action::Sleep sleep) { return Node::map("sleep", Node::scalar(exact_duration(sleep.duration))); },
                 [](const action::Until& until) { return Node::map("until", write_checks(until.checks)); }},
      entry);
}

Node write_order(const Scenario& scenario) {
  Node lists{.kind = Node::Kind::kList};
  for (const std::vector<Entry>& list : scenario.order) {
    Node& entries = lists.items.emplace_back(Node{.kind = Node::Kind::kList});
    for (const Entry& entry : list) entries.items.push_back(write_entry(entry, scenario));
  }
  return lists.items.size() == 1 ? lists.items.front() : lists;
}

Node write_points(const Scenario& scenario) {
  const std::map<std::string, bool> in_agents = point_names_in(scenario.agents);
  Node points;
  for (const Point& point : scenario.points) {
    points.add(point.name, write_point(point, scenario.points));
    const bool is_optional_in_agent = in_agents.contains(point.name) && in_agents.at(point.name);
    if (is_optional_in_agent && !point.optional) points.items.back().add("optional", Node::scalar("false"));
  }
  return points;
}

void write_surroundings(const Scenario& scenario, Node& root) {
  root.add_any("cwd", scenario.cwd);
  if (scenario.private_home) root.add("home", Node::scalar("private"));
  if (scenario.isolates_network) root.add("isolate", Node::scalar("network"));
  Node env;
  for (const auto& [name, value] : scenario.env) env.add(name, value.tree());
  add_filled(root, "env", std::move(env));
  Node files;
  for (const SeedFile& file : scenario.files) files.add(file.path.source, Node::word(file.content));
  add_filled(root, "files", std::move(files));
  Node setup{.kind = Node::Kind::kList};
  for (const Command& command : scenario.setup) setup.items.push_back(write_command(command));
  add_filled(root, "setup", std::move(setup));
}

void write_peers(const Scenario& scenario, Node& root) {
  Node agents;
  Node servers;
  for (const Agent& agent : scenario.agents) (agent.is_server ? servers : agents).add(agent.name, script_of(agent));
  add_filled(root, "agents", std::move(agents));
  add_filled(root, "servers", std::move(servers));
  Node links;
  for (const Link& link : scenario.links) {
    links.add(link.name, {.kind = Node::Kind::kMap});
    links.items.back().add_any("to", link.to);
    if (!link.speaks_http) links.items.back().add("protocol", Node::scalar("bytes"));
  }
  add_filled(root, "links", std::move(links));
  if (scenario.browser) root.add("browser", Node::scalar("true"));
  Node services;
  for (const Service& service : scenario.services) {
    services.add(service.name, Node::map("run", write_command(service.run)));
    add_filled(services.items.back(), "ready", write_checks(service.ready));
  }
  add_filled(root, "services", std::move(services));
}

/// From the values alone.
Node write_afresh(const Scenario& scenario) {
  if (scenario.is_one_agent()) return scenario.agents.front().source;
  Node root = Node::map("miscue", Node::scalar(cat(Scenario::kFormat)));
  if (!scenario.name.empty()) root.add("name", Node::string(scenario.name));
  if (scenario.run) root.add("run", write_command(*scenario.run));
  write_surroundings(scenario, root);
  write_peers(scenario, root);
  if (scenario.timeout != Scenario::kUsualTimeout) root.add("timeout", Node::scalar(exact_duration(scenario.timeout)));
  if (scenario.patience) root.add("patience", Node::scalar(exact_duration(*scenario.patience)));
  add_filled(root, "points", write_points(scenario));
  add_filled(root, "order", write_order(scenario));
  Checks expect = scenario.expect;
  if (expect.exit == ExitCheck{0}) expect.exit.reset();
  add_filled(root, "expect", write_checks(expect));
  if (!scenario.bug) return root;
  root.add("bug", Node::map("shows", write_checks(scenario.bug->shows)));
  if (scenario.bug->open) root.items.back().add("open", Node::scalar("true"));
  return root;
}

/// Whether what a point's defaults come from is the same in both.
bool have_same_peers(const Node& one, const Node& other) {
  return std::ranges::all_of(std::array{"agents", "servers", "links"}, [&](const char* key) {
    return one.find(key) == nullptr ? other.find(key) == nullptr
                                    : other.find(key) != nullptr && *one.find(key) == *other.find(key);
  });
}

/// Gives each value of `now` that is still as it was `then` the spelling of the file. It looks two levels deep, below
/// which one value can have several keys.
void keep_spelling(Node& now, const Node& then, const Node& file, bool is_top) {
  const bool gives_same_defaults = is_top && have_same_peers(now, then);
  for (size_t i = 0; i < file.keys.size(); ++i) {
    const std::string& key = file.keys[i].text;
    Node* value = now.find(key);
    const Node* before = then.find(key);
    if (value == nullptr || before == nullptr) continue;
    now.keys[value - now.items.data()] = file.keys[i];
    // A file may leave a hold's point to be made by the order that names it, and that order may have changed.
    const bool is_points = is_top && key == "points";
    if (*value == *before && !is_points) {
      *value = file.items[i];
    } else if (is_top && (!is_points || gives_same_defaults)) {
      keep_spelling(*value, *before, file.items[i], false);
    }
  }
}

void hide_variables(Node& node, const Node& stand_in) {
  if (Node* env = node.find("env")) std::ranges::fill(env->items, stand_in);
  for (Node& item : node.items) hide_variables(item, stand_in);
}

}  // namespace

Node write_command(const Command& command) {
  if (command.is_shell_line()) return Node::word(command.line);
  Node args{.kind = Node::Kind::kList};
  for (const Text& arg : command.args) args.items.push_back(Node::string(arg.source));
  return args;
}

Node write_tree(const Scenario& scenario) {
  Node tree = write_afresh(scenario);
  if (!scenario.origin.value || scenario.is_one_agent()) return tree;
  const auto& [file, as_read] = *scenario.origin.value;
  if (tree == as_read) return file;
  keep_spelling(tree, as_read, file, true);
  return tree;
}

std::string write_scenario(const Scenario& scenario, std::string_view hidden) {
  Node tree = write_tree(scenario);
  if (!hidden.empty()) hide_variables(tree, Node::string(std::string(hidden)));
  return write_yaml(tree);
}

bool fits_in_a_file(const Scenario& scenario, size_t comments) {
  const Node tree = write_tree(scenario);
  return is_within_limits(tree) && write_yaml(tree).size() + comments <= kLargestFile;
}

std::string Spelling::selector(const Point& point) const {
  const Node* selector = has("points") ? tree_.find("points")->find(point.name) : nullptr;
  if (selector == nullptr) return "(a hold or a mark)";
  return selector->kind == Node::Kind::kNull ? "{}" : flow(*selector);
}

std::string Spelling::entry(EntryId entry) const {
  const Node* node = tree_.find("order");
  if (node->kind == Node::Kind::kList) {
    if (node->items.front().kind == Node::Kind::kList) node = &node->items[entry.chain];
    node = &node->items[entry.index];
  }
  return node->kind == Node::Kind::kScalar ? node->text : flow(*node);
}

Place Spelling::place_of(const Strings& keys) const {
  Place place{1, 1};
  const Node* map = &tree_;
  for (const std::string& key : keys) {
    const Node* value = map->find(key);
    if (value == nullptr) break;
    if (const Place its = map->keys[value - map->items.data()].place; its.line > 0) place = its;
    map = value;
  }
  return place;
}

}  // namespace miscue
