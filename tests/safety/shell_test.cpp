#include "fixture/base/shell.h"

#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using ShellLines = Sandbox;

TEST_F(ShellLines, StopAtTheFirstThatFails) {
  for (const std::string line :
       {"false", "false && true", "! true", "false | cat", "true | false | cat", "false | cat && true", "x=$(false)",
        "false && true # why", "if true; then\n false && true\n true\nfi", "for i in 1; do\n false | cat\n true\ndone",
        "case a in\n (a|b) false && true\n true;;\nesac", "(\n false && true\n true\n)", "false &&\n true",
        "{ false\n true\n} | cat", "false <<E | cat\ntext\nE", "f() {\n false\n true\n}\nf", "true || true && false"}) {
    write("script", stop_at_failure(cat("echo first\n", line, "\necho went on\n")));
    for (const std::string shell : {"sh", "bash"}) {
      const Outcome outcome = sh(shell + " script");
      EXPECT_EQ(outcome.out, "first\n") << shell << ": " << line;
      EXPECT_EQ(outcome.status, 1) << shell << ": " << line;
    }
  }
}

TEST_F(ShellLines, ThatDoNotFailDoWhatTheyDidBefore) {
  for (const std::string script : {
           "cat <<E; cat <<-'F' | cat\n$((1 + (2))) && a | b\nE\n\t$x ' | \"\n\tF\n",
           "echo a \\\n  b |\n  cat &&\n  echo 'c\n| d' \"e\n$(echo \")\" | cat)\" `echo f | cat` \\# a#b # g | '\n",
           "if false | false\nthen echo a\nelif ! true && true\nthen echo b\nelse echo fi done; fi\n",
           "for i in 1 2 3\ndo\n [ $i = 2 ] && continue\n echo $i\ndone 2>&1 | cat\nuntil true; do :; done\n",
           "false || echo a\nfalse | cat || true\n{ false\n echo b\n} || true\nfalse &\nwait\n",
           "set +e\nfalse | cat\n(exit 3)\necho $?\n",
           "f() { false && true\n echo a; }\nif f; then echo b; fi\nyes | head -1\n",
           "x=$(case a in a) echo b;; esac)\necho ${x:-'}'} \"${y:-it's}\" >&2\n2>&1 echo $(cat <<E\n)\nE\n)\n",
           "case a in\n b) ;;\n *) echo a\nesac\n[ -e none ] && exit 9\ncd /\npwd\n",
       }) {
    write("plain", script);
    write("strict", stop_at_failure(script));
    EXPECT_THAT(read("strict"), HasSubstr("_ended $?")) << script;
    const Outcome plain = sh("sh plain 2>&1");
    const Outcome strict = sh("sh strict 2>&1");
    EXPECT_TRUE(ended(plain, 0)) << script;
    EXPECT_TRUE(ended(strict, 0)) << read("strict");
    EXPECT_EQ(strict.out, plain.out) << read("strict");
  }
}

TEST_F(ShellLines, AreCheckedWhereverTheRunnerOrAnAgentRunsThem) {
  const std::string lines = R"("false && true\ntrue")";
  EXPECT_TRUE(ended(run("run: 'true'\nsetup: " + lines), 2, {"exited 1"}));
  EXPECT_TRUE(ended(run("run: 'true'\nexpect:\n  command: " + lines), 1));
  EXPECT_TRUE(ended(run("run: 'true'\norder:\n- run: " + lines), 3));
  EXPECT_TRUE(ended(run("run: fake\nagents:\n  fake:\n  - run: " + lines), 1, {"the command exited 1"}));
  EXPECT_TRUE(ended(run(cat("run: 'true'\nservices:\n  db: {run: 'true', ready: ", lines, "}")), 2));
  EXPECT_TRUE(ended(run("run: " + lines), 0));
}

}  // namespace
}  // namespace miscue::test
