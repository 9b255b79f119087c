#include <CLI/CLI.hpp>

#include "runner/cli/commands.h"
#include "runner/model/phrases.h"

namespace miscue::cli {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

Strings spellings(const CLI::Option& option) {
  Strings names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

std::string roff(std::string_view text) { return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"); }

std::string manual_page(const CLI::App& app) {
  std::string page = cat(".TH MISCUE 1 \"\" \"" MISCUE_VERSION "\"\n.SH NAME\nmiscue \\- ", app.get_description(),
                         "\n.SH SYNOPSIS\n.B miscue\n.I COMMAND\n[options]\n.SH COMMANDS\n");
  for (const CLI::App* command : commands_of(app)) {
    page += cat(".SS \"miscue ", command->get_name(), "\"\n", roff(command->get_description()), ".\n");
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const std::string name = option->get_positional() ? option->get_name() : join(spellings(*option), ", ");
      page += cat(".TP\n\\fB", roff(name), "\\fR",
                  !option->get_positional() && takes_value(*option) ? " \\fIVALUE\\fR" : "", "\n",
                  roff(option->get_description()), ".\n");
    }
  }
  return cat(page, ".SH \"EXIT STATUS\"\n", roff(app.get_footer()),
             "\n.SH \"SEE ALSO\"\nThe manual, with the format of scenario files, is in share/doc/miscue.\n");
}

std::string bash_completions(const CLI::App& app) {
  Strings names = {"--help", "--version"};
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names.push_back(command->get_name());
    Strings options;
    for (const CLI::Option* option : command->get_options()) options.push_back(join(spellings(*option), " "));
    cases += cat("      ", command->get_name(), ") words='", join(options, " "), "' ;;\n");
  }
  return cat("_miscue() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n  if ((COMP_CWORD == 1)); then\n    words='",
             join(names, " "), "'\n  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in\n", cases,
             "    esac\n  fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
             "complete -o default -F _miscue miscue\n");
}

std::string zsh_completions(const CLI::App& app) {
  Strings names;
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names.push_back(cat(command->get_name(), ":", command->get_description()));
    Strings options;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : spellings(*option)) {
        options.push_back(cat("*", name, "[", replace_all(option->get_description(), "]", "\\]"), "]",
                              takes_value(*option) ? ":value:_files" : ""));
      }
    }
    cases += cat("  ", command->get_name(), ") _arguments ", shell_words(options), " '*:file:_files' ;;\n");
  }
  return cat("#compdef miscue\nlocal -a choices=(", shell_words(names),
             ")\nif ((CURRENT == 2)); then\n  _describe command choices\n  return\nfi\nshift words\n((CURRENT--))\n"
             "case $words[1] in\n",
             cases, "esac\n");
}

std::string fish_completions(const CLI::App& app) {
  std::string lines;
  for (const CLI::App* command : commands_of(app)) {
    const std::string& name = command->get_name();
    lines += shell_words({"complete", "-c", "miscue", "-n", "__fish_use_subcommand", "-f", "-a", name, "-d",
                          command->get_description()}) +
             "\n";
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_positional()) continue;
      Strings words = {
          "complete", "-c", "miscue", "-n", "__fish_seen_subcommand_from " + name, "-d", option->get_description()};
      for (const std::string& letter : option->get_snames()) words.insert(words.end(), {"-s", letter});
      for (const std::string& word : option->get_lnames()) words.insert(words.end(), {"-l", word});
      lines += shell_words(words) + (takes_value(*option) ? " -r\n" : "\n");
    }
  }
  return lines;
}

}  // namespace

int describe(const CLI::App& app, const std::string& form) {
  const std::map<std::string, std::string (*)(const CLI::App&)> writers = {
      {"man", manual_page}, {"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}};
  print(writers.at(form)(app));
  return 0;
}

}  // namespace miscue::cli
