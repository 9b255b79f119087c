#pragma once

#include <string>
#include <vector>

/// The JVM adapter's side of the protocol in docs/architecture.md.
namespace miscue::jvm {

/// One line of the answer to `load`.
struct Place {
  int id = 0;
  bool is_function = false;
  int line = 0;
  /// The lines of the statement. For a function, `last` is the end of its body.
  int first = 0;
  int last = 0;
  bool starts_with_loop = false;
  std::string name;
};

/// One connection to the keeper. Without a keeper, every answer is empty.
class Conversation {
 public:
  Conversation(const std::string& socket, const std::string& request);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  void say(const std::string& line) const;
  /// All that comes up to `last`, or until the keeper closes the connection.
  [[nodiscard]] std::string hear(char last = '\0') const;

 private:
  int socket_;
};

std::vector<Place> ask_for_places(const std::string& socket, const std::string& path);

/// The parts between separators, with the empty ones.
std::vector<std::string> fields_of(const std::string& text, char separator);

}  // namespace miscue::jvm
