#include "runner/points/runtime/jvm/keeper.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace miscue::jvm {

Conversation::Conversation(const std::string& socket, const std::string& request)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  if (TEMP_FAILURE_RETRY(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0) say(request);
}

Conversation::~Conversation() { close(socket_); }

void Conversation::say(const std::string& line) const {
  const std::string text = line + "\n";
  TEMP_FAILURE_RETRY(send(socket_, text.data(), text.size(), MSG_NOSIGNAL));
}

std::string Conversation::hear(char last) const {
  std::string text;
  std::array<char, 4096> bytes;
  while (text.empty() || text.back() != last) {
    const ssize_t size = TEMP_FAILURE_RETRY(recv(socket_, bytes.data(), bytes.size(), 0));
    if (size <= 0) break;
    text.append(bytes.data(), size);
  }
  return text;
}

std::vector<std::string> fields_of(const std::string& text, char separator) {
  std::vector<std::string> fields(1);
  for (const char letter : text) {
    if (letter == separator) fields.emplace_back();
    if (letter != separator) fields.back().push_back(letter);
  }
  return fields;
}

std::vector<Place> ask_for_places(const std::string& socket, const std::string& path) {
  std::vector<Place> places;
  for (const std::string& line : fields_of(Conversation(socket, "load\t" + path).hear(), '\n')) {
    const std::vector<std::string> fields = fields_of(line, '\t');
    const auto number = [&fields](size_t index) { return std::atoi(fields[index].c_str()); };
    if (fields.size() == 9)
      places.push_back(
          {number(0), fields[1] == "function", number(2), number(3), number(4), number(7) != 0, fields[8]});
  }
  return places;
}

}  // namespace miscue::jvm
