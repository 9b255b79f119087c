#include "fixture/base/json.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

/// A scenario whose name, file and output each try to break out of a report.
class Reports : public Sandbox {
 protected:
  Reports() {
    write("a,b:c.yaml", R"yaml(name: "<img src=x> | ]]> \"q\" \e[31m\n::error::name"
run: |
  printf '</script><script>document.title="run"</script> ]]> \001\033[2J \377\376 \357\277\277\n'
  printf '::error::one\n  ::warning::two\nx\r::error::three\n##[error]four\n```\n# heading\n'
expect:
  exit: 3
)yaml");
  }

  /// What a script makes of the page in a real browser.
  std::string in_chromium(const std::string& expression) {
    write("probe.html", cat(R"(<iframe src="page.html" width="1400" onload="const page = this.contentDocument;)",
                            "document.body.textContent = 'answer=' + (", expression, ")\"></iframe>"));
    const Outcome outcome =
        sh(R"(HOME=$TMPDIR chromium --headless --disable-gpu --no-first-run --disable-background-networking )"
           R"(--disable-component-update $([ $EUID = 0 ] && echo --no-sandbox) )"
           R"(--allow-file-access-from-files --dump-dom "file://$PWD/probe.html")");
    const size_t start = outcome.out.find("answer=");
    return start == std::string::npos ? outcome.err
                                      : outcome.out.substr(start + 7, outcome.out.find("</body>") - start - 7);
  }
};

TEST_F(Reports, GiveGitHubOneAnnotationAtTheScenariosLineAndNoOtherCommand) {
  EXPECT_EQ(
      sh(R"(GITHUB_ACTIONS=true GITHUB_WORKSPACE=$SANDBOX miscue run a*.yaml 2>&1 | tr '\r' '\n' | grep -aE '^\s*::|##\[')")
          .out,
      "::error file=mon café/a%2Cb%3Ac.yaml,line=5,title=FAIL <img src=x> | ]]> \"q\" \\x1b[31m\\n%3A%3Aerror%3A%3Aname"
      "::expected exit: 3, but it exited 0\n");
  EXPECT_TRUE(parse_json(sh("GITHUB_ACTIONS=true miscue run a*.yaml --json").out).is_object());
}

TEST_F(Reports, PointAtThePointThatWasMissed) {
  write("race.yaml", "run: 'true'\npoints:\n  never: {call: mkdir}\n");
  EXPECT_THAT(sh("GITHUB_ACTIONS=true miscue run race.yaml").out,
              HasSubstr("::error file=race.yaml,line=3,title=MISSED"));
}

TEST_F(Reports, AreWellFormedJunit) {
  write("check.py", R"(
import xml.etree.ElementTree as xml
case = xml.parse("j.xml").find("testsuite/testcase")
print(case.get("name"), case.get("line"), case.find("failure").text)
)");
  EXPECT_TRUE(ended(sh("miscue run a*.yaml --junit j.xml >/dev/null; python3 check.py"), 0,
                    {"<img src=x> | ]]> \"q\"", "</script> ]]> \\x01\\x1b[2J \uFFFD\uFFFD \uFFFD"}));
}

TEST_F(Reports, AreAddedToTheJobSummaryAsText) {
  write("summary.md", "earlier\n");
  sh("GITHUB_STEP_SUMMARY=summary.md miscue run a*.yaml");
  EXPECT_THAT(read("summary.md"), ::testing::StartsWith("earlier\n## miscue"));
  EXPECT_THAT(read("summary.md"), HasSubstr(R"(| FAIL | \<img src=x\> \| \]\]\> )"));
  EXPECT_THAT(read("summary.md"), HasSubstr("\n````text\n"));
}

TEST_F(Reports, StayTextInChromium) {
  if (!has_chromium()) GTEST_SKIP() << "there is no chromium";
  sh("miscue run a*.yaml --out ev; miscue report ev --html page.html");
  EXPECT_EQ(in_chromium("[page.title, page.querySelectorAll('script, img, [src], [href]').length, "
                        "page.body.textContent.includes('</script><script>document.title')]"),
            "miscue report,0,true");
}

TEST_F(Reports, ShowBeforeAndAfterSideBySideInChromium) {
  if (!has_chromium()) GTEST_SKIP() << "there is no chromium";
  sh("miscue gate \"$SOURCE/examples/git-config-lock\" --before-env VARIANT=buggy --after-env VARIANT=fixed --out ev;"
     "miscue report ev --html page.html");
  EXPECT_EQ(
      in_chromium("(([one, other]) => [one.top == other.top, one.right <= other.left, one.height > 100])"
                  "([...page.querySelectorAll('.side')].map((side) => side.getBoundingClientRect())) + ' ' +"
                  "[...page.querySelector('.side').querySelectorAll('tr:nth-child(3) td:not(.time)')].map((cell) => "
                  "cell.className[0] + cell.children.length)"),
      "true,true,true h0,l1");
}

TEST_F(Reports, HaveALaneForEachProcess) {
  EXPECT_TRUE(ended(sh("miscue run \"$SOURCE/examples/git-config-lock\""), 1,
                    {"  : *  ok  other_locks ", "  * |  ok  one_locks.returned "}));
}

TEST_F(Reports, HaveColourAndProgressOnlyOnATerminal) {
  write("race.yaml", "run: read -r _ < bell");
  // The run is let go only once its progress has been seen.
  write("terminal.py", R"(
import os, pty, sys
def watch(fd):
    data = os.read(fd, 1024)
    if b"0 of 1 run done" in data:
        open("bell", "w").write("\n")
    return data
pty.spawn(["miscue", "run", "race.yaml"], watch)
)");
  EXPECT_TRUE(ended(sh("mkfifo bell; unset NO_COLOR; TERM=xterm python3 terminal.py"), 0,
                    {"run done", "\r\x1b[K\x1b[1;32mPASS\x1b[0m"}));
  EXPECT_THAT(sh("TERM=xterm miscue run a*.yaml").out, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace miscue::test
