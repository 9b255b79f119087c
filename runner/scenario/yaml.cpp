// yaml-cpp's own tree accepts duplicate keys, expands aliases without limit and leaves merges to the caller, so the
// tree is built here from its parser's events.
#include "runner/scenario/yaml.h"

#include <fcntl.h>
#include <malloc.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "fixture/base/json.h"
#include "fixture/base/posix.h"

namespace miscue {
namespace {

/// A file's text for yaml-cpp, which ends early if reading it takes too much memory.
///
/// What stands in `[]` or `{}` might be a key, so yaml-cpp keeps all its tokens back until the bracket closes, at some
/// hundred bytes each, and until then no limit of ours can see them. A file within the limits never has that many.
class BoundedSource final : public std::stringbuf {
 public:
  explicit BoundedSource(const std::string& text) : std::stringbuf(text, std::ios::in) {}

  [[nodiscard]] bool was_cut() const { return was_cut_; }

 private:
  std::streamsize xsgetn(char* into, std::streamsize most) override {
    // Most files end before this, and are spared the looks at the heap.
    constexpr ptrdiff_t kSurelySmall = 16 * kKiB;
    // `kMostValues` tokens, at some hundred bytes each, take less.
    constexpr size_t kMostHeap = 64 * kMiB;
    if (gptr() - eback() > kSurelySmall && in_avail() > 0 && !was_cut_) {
      const size_t heap = mallinfo2().uordblks;
      if (!heap_at_first_) heap_at_first_ = heap;
      was_cut_ = heap > *heap_at_first_ + kMostHeap;
    }
    return was_cut_ ? 0 : std::stringbuf::xsgetn(into, most);
  }

  std::optional<size_t> heap_at_first_;
  bool was_cut_ = false;
};

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(Problems& problems, uint32_t file) : problems_(problems), file_(file) {}

  [[nodiscard]] Place place_of(const YAML::Mark& mark) const {
    return {static_cast<uint32_t>(mark.line + 1), static_cast<uint32_t>(std::max(mark.column, 0) + 1), file_};
  }

  Node take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(mark, anchor, {});
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    if (!quoted && tag != "?") {
      problems_.add({place_of(mark), 1, "tags are not supported", "put quotes around text that starts with \"!\""});
    }
    if (!is_utf8(value)) problems_.add({place_of(mark), value.size(), "this is not UTF-8", "save the file as UTF-8"});
    open(mark, anchor, {.kind = Node::Kind::kScalar, .quoted = quoted, .text = value});
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias cannot stand inside its own anchor");
    charge(mark, found->second, open_.size());
    attach(found->second);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, {.kind = Node::Kind::kList});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, {.kind = Node::Kind::kMap});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    settle_keys(open_.back().node);
    close();
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    YAML::Mark mark;
  };

  /// Counts a copy of `node` against the limits.
  void charge(const YAML::Mark& mark, const Node& node, size_t depth) {
    text_ += node.text.size();
    if (++values_ > kMostValues || text_ > kMostText) {
      throw YAML::ParserException(mark, cat("with its aliases expanded, the file is past the limit of ", kMostValues,
                                            " values and ", kMostText / kMiB, " MiB"));
    }
    if (depth >= kDeepestNesting)
      throw YAML::ParserException(mark, cat("nested past the limit of ", kDeepestNesting, " levels"));
    for (const Node& key : node.keys) charge(mark, key, depth + 1);
    for (const Node& item : node.items) charge(mark, item, depth + 1);
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Node node) {
    node.place = place_of(mark);
    charge(mark, node, open_.size());
    open_.push_back({std::move(node), anchor, mark});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.anchor != YAML::NullAnchor) {
      charge(closed.mark, closed.node, 0);
      anchors_[closed.anchor] = closed.node;
    }
    attach(std::move(closed.node));
  }

  void attach(Node node) {
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Node& parent = open_.back().node;
    if (parent.kind == Node::Kind::kMap && parent.keys.size() == parent.items.size()) {
      parent.keys.push_back(std::move(node));
      return;
    }
    // yaml-cpp places a missing value at whatever comes next, which may be lines below.
    if (node.kind == Node::Kind::kNull && !parent.keys.empty()) node.place = parent.keys.back().place;
    parent.items.push_back(std::move(node));
  }

  static bool is_merge(const Node& key) { return key.text == "<<" && !key.quoted; }

  /// Reports duplicate keys and carries out merges. A map's own keys win, and then the earlier merge.
  void settle_keys(Node& map) {
    std::vector<Node> keys = std::exchange(map.keys, {});
    std::vector<Node> items = std::exchange(map.items, {});
    std::map<std::string, Place> seen;
    std::vector<bool> usable(keys.size(), true);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (is_merge(keys[i])) continue;
      if (keys[i].kind != Node::Kind::kScalar) {
        problems_.add(keys[i], "a key must be text", "put quotes around it, or around the value that it is part of");
        usable[i] = false;
      } else if (const auto [first, is_new] = seen.emplace(keys[i].text, keys[i].place); !is_new) {
        problems_.add(keys[i], "duplicate key " + quote(keys[i].text), cat("first given on line ", first->second.line));
        usable[i] = false;
      }
    }
    for (size_t i = 0; i < keys.size(); ++i) {
      if (is_merge(keys[i])) {
        merge(map, items[i], seen);
      } else if (usable[i]) {
        map.keys.push_back(std::move(keys[i]));
        map.items.push_back(std::move(items[i]));
      }
    }
  }

  void merge(Node& map, Node& from, std::map<std::string, Place>& seen) {
    if (from.kind == Node::Kind::kList) {
      for (Node& each : from.items) merge(map, each, seen);
      return;
    }
    if (from.kind != Node::Kind::kMap) problems_.add(from, "\"<<\" merges a map, or a list of maps");
    for (size_t i = 0; i < from.keys.size(); ++i) {
      if (!seen.emplace(from.keys[i].text, from.keys[i].place).second) continue;
      map.keys.push_back(std::move(from.keys[i]));
      map.items.push_back(std::move(from.items[i]));
    }
  }

  Problems& problems_;
  uint32_t file_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t values_ = 0;
  size_t text_ = 0;
};

/// yaml-cpp says what it expected. This says what people have usually done.
std::string likely_cause(const std::string& source, const YAML::Exception& error) {
  std::istringstream lines(source);
  std::string line;
  for (int number = 0; number <= error.mark.line && std::getline(lines, line); ++number) {
    // These two spoil a line without an error, which then comes on a later one.
    if (contains(line, "\u00A0")) return cat("line ", number + 1, " has a no-break space; use an ordinary one");
    if (line.starts_with("```")) return "take out the ``` lines, which belong to Markdown";
  }
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "YAML is indented with spaces, not tabs";
  if (contains(line, "\u201C")) return "this line has typographic quotes; use straight ones";
  if (contains(line, "${") && contains(error.msg, "flow")) return "inside {} or [], put quotes around text with ${...}";
  if (contains(error.msg, "escape")) return "write a regex in single quotes, where a backslash is only a backslash";
  if (contains(error.msg, "anchor") || contains(error.msg, "alias")) return "quote text that starts with * or &";
  if (contains(error.msg, "map value")) return "check the indentation, and put quotes around text that has \": \"";
  if (contains(error.msg, "flow")) return "a bracket is not closed, or text with , [ ] { } ? needs quotes";
  return {};
}

/// Past the limit if it is nested too deeply.
size_t count_values(const Node& node, size_t depth) {
  size_t count = depth < kDeepestNesting ? 1 + node.keys.size() : kMostValues + 1;
  for (const Node& item : node.items) count += count_values(item, depth + 1);
  return count;
}

}  // namespace

bool is_within_limits(const Node& root) { return count_values(root, 0) <= kMostValues; }

std::string read_source(const std::string& path) { return read_all(open_file(path, O_RDONLY).get(), kLargestFile + 1); }

std::optional<Node> read_yaml(const std::string& source, Problems& problems, uint32_t file) {
  if (source.size() > kLargestFile) {
    problems.add({.place = {.file = file},
                  .message = cat("the file is larger than the limit of ", kLargestFile / kMiB, " MiB")});
    return std::nullopt;
  }
  // yaml-cpp would read such a file as one line.
  if (contains(source, "\r") && !contains(source, "\n")) {
    problems.add(
        {.place = {.file = file}, .message = "its lines end with CR alone", .hint = "save it with LF or CRLF"});
    return std::nullopt;
  }
  TreeBuilder builder(problems, file);
  BoundedSource text(source);
  try {
    std::istream stream(&text);
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    if (text.was_cut()) throw YAML::ParserException({}, "");
    Node root = builder.take();
    // Two more are enough to see past a closing "---"; on some stray tokens yaml-cpp gives empty documents for ever.
    for (int more = 0; more < 3 && parser.HandleNextDocument(builder); ++more) {
      if (const Node next = builder.take(); next.kind != Node::Kind::kNull || more == 2) {
        problems.add(next, "a second YAML document starts here", "keep one scenario in each file");
        break;
      }
    }
    return root;
  } catch (const YAML::Exception& error) {
    const Place place = builder.place_of(error.mark);
    if (contains(error.msg, "limit")) {
      problems.add({place, 1, error.msg});
    } else if (text.was_cut()) {
      problems.add(
          {place, 1, cat("the file is past the limit of ", kMostValues, " values or ", kDeepestNesting, " levels")});
    } else {
      problems.add({place, 1, error.msg, likely_cause(source, error)});
    }
    return std::nullopt;
  }
}

}  // namespace miscue
