#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Record : public Sandbox {
 protected:
  /// Gives `client` the program `./cli` twice: the real one, which is recorded, and then its replay.
  void expect_replay(const std::string& real, const std::string& client, const std::string& printed) {
    write("real", "#!/bin/bash\n" + real);
    write("cli", "#!/bin/sh\nexec miscue record -o call.yaml -- ./real \"$@\"\n");
    const Outcome recorded = sh("exec 2>&1\n" + client);
    EXPECT_EQ(recorded.out, printed);
    const Outcome replayed = sh("exec 2>&1; miscue build --force call.yaml -o cli\n" + client);
    EXPECT_EQ(replayed.out, printed) << read("call.yaml");
  }

  /// Records `script`, and returns the steps that were written.
  std::string steps_of(const std::string& script, const std::string& call = "miscue record -o call.yaml -- ./real") {
    write("real", "#!/bin/bash\n" + script);
    sh(call + "\nmiscue build call.yaml -o fake");
    const std::string yaml = read("call.yaml");
    const std::string steps = yaml.substr(0, yaml.rfind("# miscue may replace"));
    return steps.substr(steps.find('\n') + 1);
  }
};

TEST_F(Record, WritesAStepForEachLine) {
  EXPECT_EQ(steps_of(R"(cat >/dev/null; echo '{"type":"done","n":1,"s":"1"}'; echo plain; printf half; exit 3)",
                     "printf 'one\\ntwo\\n' | miscue record -o call.yaml -- ./real"),
            "- await: {eof: true}\n- emit: {type: done, n: 1, s: \"1\"}\n- say: plain\n- write: half\n- exit: 3\n");
}

TEST_F(Record, ReplaysAnyTextByteForByte) {
  write("text",
        "${HOME} $${x} $$\n\n  # a: b\ttab\r\ntrue\nnull\n~\n- x\n007\n\x1b[1m\u0085\u2028é😀\n"
        R"({"a": 1})"
        "\n"
        R"({"${k}":["",null,1.50,1e3],"<<":{},"use":"x","t":"true"})"
        "\n"
        R"({"${k}":["",null,1.5,"1e3","Null"],"<<":{},"t":"true"})"
        "\n" +
            std::string(70, '[') + std::string(70, ']') + "\n");
  expect_replay("cat text; printf 'no end' >&2", "./cli 2> err | cmp - text; cat err", "no end");
}

TEST_F(Record, KeepsTheTurnsOfAConversation) {
  expect_replay(R"(printf 'name? '; read name; echo hello; read more; echo bye)",
                R"(coproc ./cli; exec 3<&${COPROC[0]} 4>&${COPROC[1]}
    read -N 6 -u 3 asked; echo "$asked"; read -t 0 -u 3 && echo early
    echo me >&4; read -u 3 line; echo $line; echo again >&4; cat <&3)",
                "name? \nhello\nbye\n");
  EXPECT_THAT(read("call.yaml"), HasSubstr("- write: \"name? \"\n- await: {regex: \".\"}\n- say: hello\n- await:"));
}

TEST_F(Record, AnswersRequestsWithTheIdsOfTheReplay) {
  steps_of(
      R"(read; echo '{"id":1,"result":{}}'; read; read; echo '{"id":3,"result":"b"}'; echo '{"id":2,"result":"req-77"}')",
      R"(coproc miscue record -o call.yaml -- ./real; exec 3<&${COPROC[0]} 4>&${COPROC[1]}
    echo '{"id":1,"method":"init"}' >&4; read -u 3
    printf '%s\n' '{"id":2,"method":"a","params":{"turnId":"req-77"}}' '{"id":3,"method":"b"}' >&4; cat <&3; wait)");
  EXPECT_EQ(sh(R"(printf '%s\n' '{"id":"x","method":"init"}' '{"id":8,"method":"a","params":{"turnId":"t"}}' \
    '{"id":9,"method":"b"}' | ./fake)")
                .out,
            "{\"id\":\"x\",\"result\":{}}\n{\"id\":9,\"result\":\"b\"}\n{\"id\":8,\"result\":\"t\"}\n");
}

TEST_F(Record, TurnsIdsAndPathsIntoVariables) {
  const std::string steps = steps_of(
      R"(new=11111111-2222-7333-8444-555555555555
    echo "$new $2 $4/x $PWD/a $HOME/.b msg_01ABCDEF234567"; echo "log-$new.jsonl msg_01ABCDEF234567")",
      "HOME=/home/me miscue record -o call.yaml -- ./real --resume aaaaaaaa-2222-7333-8444-555555555555 --cd /srv/app");
  EXPECT_THAT(steps, Not(::testing::ContainsRegex("5555|/srv|/home/me|café|ABCDEF")));
  EXPECT_EQ(
      sh(R"(mkdir sub; cd sub; HOME=/h ../fake --cd /d --resume R > out; read new _ _ _ < out; message=$(head -1 out)
    sed "s/$new/NEW/; s/${message##* msg_}/M/" out)")
          .out,
      "NEW R /d/x $WORK/sub/a /h/.b msg_M\nlog-NEW.jsonl msg_M\n");
}

TEST_F(Record, LeavesOutWhatLooksLikeASecret) {
  const std::string steps =
      steps_of(R"(echo "key sk-ant-api03-hunter0000000000000, env $MY_API_KEY, flag $2"
    echo '{"access_token":"hunter two","input_tokens":123456789}'; echo "Authorization: Bearer hunter.3.abcdefgh" >&2
    echo "https://me:hunter4@host password=hunter5"; printf -- '-----BEGIN PRIVATE KEY-----\nhunter6\n-----END PRIVATE KEY-----\n')",
               "MY_API_KEY=hunter-env miscue record -o call.yaml -- ./real --token hunter-flag > passed");
  EXPECT_THAT(read("call.yaml"), Not(HasSubstr("hunter")));
  EXPECT_THAT(steps, HasSubstr("{access_token: REDACTED, input_tokens: 123456789}"));
  EXPECT_THAT(read("passed"), HasSubstr("hunter-env"));
}

TEST_F(Record, PassesASignalOnAndReplaysItsHandling) {
  const std::string client = R"(coproc { exec ./cli; }; exec 3<&${COPROC[0]}; pid=$COPROC_PID
    read -u 3 line; echo $line; kill $pid; cat <&3; wait $pid; echo $?)";
  expect_replay("trap 'echo stopping; exit 5' TERM; sleep 100 & echo ready; wait", client, "ready\nstopping\n5\n");
  expect_replay("echo ready; exec sleep 100", "exec 2>/dev/null; " + client, "ready\n143\n");
  EXPECT_THAT(read("call.yaml"), HasSubstr("- say: ready\n- hold\n#"));
}

TEST_F(Record, EndsWithTheProgramAndLeavesNothing) {
  expect_replay("setsid sleep 100 & echo $! > pid; echo done", "./cli < <(yes); test -e /proc/$(cat pid) || echo gone",
                "done\ngone\n");
}

TEST_F(Record, PassesAllOnAndSaysWhatItCouldNotKeep) {
  EXPECT_TRUE(ended(sh("seq -f %01000g 15000 | miscue record -o call.yaml -- cat | tail -1; miscue check call.yaml"), 0,
                    {"015000\n", "a replay fails where the file ends", "ok  call.yaml"}));
  EXPECT_TRUE(ended(sh(R"(miscue record -o call.yaml -- printf 'caf\351\n' >/dev/null; miscue check call.yaml)"), 0,
                    {"not UTF-8"}));
}

TEST_F(Record, RunsNothingItCannotSaveAndKeepsTheOldFileIfItCannotRun) {
  write("old.yaml", "- say: old");
  EXPECT_TRUE(ended(sh("miscue record -o old.yaml/x -- touch ran; test -e ran"), 1, {"old.yaml"}));
  EXPECT_TRUE(ended(sh("miscue record --force -o old.yaml -- no-such-program"), 2, {"not on PATH"}));
  EXPECT_EQ(read("old.yaml"), "- say: old");
}

}  // namespace
}  // namespace miscue::test
