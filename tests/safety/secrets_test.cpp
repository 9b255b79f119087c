// Every secret here is made up, and has "hush" in each of its halves.
#include "runner/secrets/secrets.h"

#include "fixture/base/json.h"
#include "runner/secrets/guess.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

std::string masked_with(const std::string& name, const std::string& value, const std::string& text) {
  Secrets secrets;
  secrets.find_in_variable(name, value);
  secrets.find_in(text);
  return secrets.mask(text);
}

TEST(Secrecy, AValueIsSecretByItsNameOrItsLength) {
  for (const char* name : {"DB_PASS", "MYSQL_PWD", "GH_PAT", "SECRET_KEY_BASE", "GPG_PASSPHRASE", "OPENAI_API_KEY_2",
                           "PGPASSWORD", "SSHPASS", "dbPass", "APPKEY", "npm_config__authToken", "CI_JOB_TOKEN"}) {
    EXPECT_EQ(secrecy_of_variable(name, "hushed"), Secrecy::kSure) << name;
  }
  for (const char* value :
       {"hush-hush-hush", "/hush/K7MDENG/hush", "123456789012", "hush hush hush hush", "-u me:hush -v data:/usr",
        "hushhushhushhush:48213", "https://hooks.example.com/T01ABCDE/Hush8hush",
        "https://hooks.example.com/services/T00/hushhushhushhush"}) {
    EXPECT_EQ(secrecy_of_variable("ANYTHING", value), Secrecy::kPossible) << value;
  }
}

TEST(Secrecy, WhatIsPlainlyHarmlessIsNot) {
  for (const auto& [name, value] :
       std::initializer_list<std::pair<const char*, const char*>>{{"PWD", "/usr/share/not-there"},
                                                                  {"OLDPWD", "/usr/share/not-there"},
                                                                  {"SSH_AUTH_SOCK", "/tmp/ssh-abcdef/agent.1234"},
                                                                  {"SEARCH", "/nowhere/bin:/usr/bin"},
                                                                  {"CONFIG", "./settings/test.json"},
                                                                  {"ANYTHING", "de_DE.ISO-8859-15@euro"},
                                                                  {"TERM", "xterm-256color"},
                                                                  {"ANYTHING", "1.22.3-rc.1+build"},
                                                                  {"API", "https://api.example.com/v1"},
                                                                  {"GITHUB_REPOSITORY", "someone/some-project"},
                                                                  {"MAX_TOKENS", "1000000"},
                                                                  {"VARIANT", "fixed"}}) {
    EXPECT_EQ(secrecy_of_variable(name, value), Secrecy::kNone) << name << "=" << value;
  }
}

TEST(Masking, KnowsAValueInEachEncoding) {
  for (const char* form : {R"(hu"sh/ é+h)", R"(hu\"sh/ é+h)", R"(hu\"sh\/ \u00e9+h)", R"(hu\\\"sh/ \\u00E9+h)",
                           "hu%22sh%2F%20%C3%A9%2Bh", "hu%22sh%2f+%c3%a9%2bh", "hu&quot;sh/ é+h"}) {
    EXPECT_EQ(masked_with("PASSWORD", R"(hu"sh/ é+h)", cat("<", form, ">")), "<REDACTED>") << form;
  }
  // "hush>hush?" alone, after "a" and after "ab", as base64url, and within a URL.
  for (const auto& [form, rest] :
       std::initializer_list<std::pair<const char*, const char*>>{{"aHVzaD5odXNoPw==", "REDACTED=="},
                                                                  {"YWh1c2g+aHVzaD8=", "YREDACTED="},
                                                                  {"YWJodXNoPmh1c2g/", "YWREDACTED"},
                                                                  {"YWh1c2g-aHVzaD8", "YREDACTED"},
                                                                  {"YWh1c2g%2BaHVzaD8", "YREDACTED"}}) {
    EXPECT_EQ(masked_with("PASSWORD", "hush>hush?", form), rest);
  }
}

TEST(Masking, KnowsWhatACutLeaves) {
  const std::string value = "hush-and-more-hush";
  EXPECT_EQ(masked_with("ANYTHING", value, "it is hush-a..."), "it is REDACTED...");
  EXPECT_EQ(masked_with("ANYTHING", value, "...e-hush is all"), "...REDACTED is all");
  EXPECT_EQ(masked_with("MY_KEY", value, "<sh-and-more-hu>"), "<REDACTED>");
  EXPECT_EQ(masked_with("ANYTHING", value, "hush now, and more..."), "hush now, and more...");
}

TEST(Masking, FindsThePasswordOfAUrlAndLeavesTheRest) {
  EXPECT_EQ(masked_with("CACHE", "redis://:hushhush@db:6379", "db:6379 refused hushhush"), "db:6379 refused REDACTED");
  EXPECT_EQ(masked_with("A", "", "postgres://me:hush@hush@db/app"), "postgres://me:REDACTED@db/app");
  EXPECT_EQ(masked_with("A", "", "Authorization: Basic aHVzaDpodXNo\n"), "Authorization: Basic REDACTED\n");
}

TEST(Masking, KnowsWhatAProgramMakesOfAValue) {
  EXPECT_EQ(masked_with("DB", "postgres://me:hu%40shhush@db/app", "with hu@shhush"), "with REDACTED");
  EXPECT_EQ(masked_with("MY_KEY", "hushhush ", "<hushhush>"), "<REDACTED>");
  EXPECT_EQ(masked_with("BASIC_AUTH", "admin:hushhush", "<hushhush>"), "<REDACTED>");
  // "hush hush hush hush" in base64, broken into lines.
  EXPECT_EQ(masked_with("ANYTHING", "hush hush hush hush", "aHVzaCBodXNoI\nGh1c2ggaHVzaA=="), "REDACTED\nREDACTEDA==");
}

TEST(Masking, FindsWhatTheWordsInFrontGiveAway) {
  for (const std::string form : {"password=\"%\"", "{'password': '%'}", "password: %", "Authorization: %", "token=%",
                                 "--token \"%\"", "DB_PASS=%", "  DB_PASS: %", R"({"access_token":"%"})"}) {
    EXPECT_EQ(masked_with("A", "", replace_all(form, "%", "hushhush")), replace_all(form, "%", "REDACTED"));
  }
}

TEST(Masking, LeavesAnOrdinaryWordAloneElsewhere) {
  EXPECT_EQ(masked_with("A", "", R"({"sort_key":"message","type":"message"})"),
            R"({"sort_key":"REDACTED","type":"message"})");
  EXPECT_EQ(masked_with("ANYTHING", "some-product-4-5", "some-product-3-7"), "some-product-3-7");
  EXPECT_EQ(masked_with("A", "", "--- PASS: TestSomething"), "--- PASS: TestSomething");
}

TEST(Masking, ACutNeverPartsASecretFromWhatGivesItAway) {
  const std::string text = "one Bearer hushhushhushhush two";
  for (size_t wanted = 5; wanted < text.size() - 4; ++wanted) EXPECT_EQ(text.substr(safe_cut(text, wanted)), " two");
  EXPECT_EQ(safe_cut(text, 4), 4);
}

using SavedSecrets = Sandbox;

const std::string kSetSecrets = R"(export DEPLOY=hush0123456789abcdefghijhush DB_PASS='hush"hush' )"
                                "CACHE=redis://:hushwordhush@db:6379; ";

TEST_F(SavedSecrets, AreInNothingThatIsSavedOrMeantForAMachineWhereverTheTextIsCut) {
  write("race.yaml", R"yaml(
env: {OWN: hush-of-the-scenario-hush}
run: |
  fake "$(printf %0180d 0) $DEPLOY"
  printf '%020d%s\n' 0 "$DEPLOY" > "$MISCUE_TMP/cut"
  printf '%s%08180d\n' "$DEPLOY" 0 >&2
  printf 'Bearer hush-that-only-a-word-tells-hush %0180d\n' 0 > "$MISCUE_TMP/told"
  printf '%s %s %s %s' "$CACHE" "$OWN" "$(printf "me:$DB_PASS" | base64)" "$DB_PASS"
agents: {fake: {calls: [{when: {args: other}, do: []}]}}
points: {writes: {call: write, path: cut}}
order: [writes]
expect: {stdout: other, files: {told: other}}
)yaml");
  const Outcome outcome =
      sh(kSetSecrets +
         "mkdir out; GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=out/job.md miscue run race.yaml --json "
         "--out out --junit out/j.xml --html out/h.html --markdown out/m.md >out/json 2>out/annotations; "
         "grep -rlE 'hush|aHVzaC' out; grep -rlF REDACTED out | wc -l");
  EXPECT_EQ(outcome.out, "8\n");
  EXPECT_TRUE(ended(sh(kSetSecrets + "miscue run race.yaml --json --keep-secrets"), 1, {"hushwordhush"}));
}

TEST_F(SavedSecrets, APasswordThatIsOneOfOurWordsChangesNoVerdict) {
  write("race.yaml", "{run: mkdir a, points: {a: {call: mkdir}}, order: [a], cwd: '${MISCUE_TMP}'}");
  EXPECT_TRUE(
      ended(sh("PASSWORD=forced miscue run race.yaml --out ev >/dev/null; miscue report ev -v"), 0, {"(forced)"}));
  EXPECT_TRUE(ended(sh("grep -c '\"order\": \"forced\"' ev/*/summary.json"), 0));
}

TEST_F(SavedSecrets, AreNotInTheLineThatAnErrorQuotes) {
  for (const char* env : {"\n  DB_PASSWORD: @hushhush!", "{LICENCE: hush-hush-hush, N: [}"}) {
    const Outcome outcome = run(cat("run: x\nenv: ", env), "--json");
    EXPECT_TRUE(ended(outcome, 2, {"REDACTED"}));
    EXPECT_THAT(outcome.out, Not(HasSubstr("hush")));
  }
}

TEST_F(SavedSecrets, OfTheScenarioThatAHuntStartsFromAreNotInItsFile) {
  write("base.yaml", R"(
cwd: ${MISCUE_TMP}
env: {API_KEY: hushhush, MODE: some-long-setting}
run: mkdir cache & sleep 0.1; [ -e cache ] || { echo "no cache for $API_KEY in $MODE"; exit 1; }
)");
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml base.yaml >/dev/null; miscue run race.yaml"), 1,
                    {"(forced)", "the bug shows"}));
  EXPECT_THAT(read("race.yaml"), ::testing::AllOf(Not(HasSubstr("hush")), HasSubstr("MODE: some-long-setting")));
}

TEST_F(SavedSecrets, ThatAreNumbersLeaveARecordingsJsonWhole) {
  EXPECT_EQ(
      sh(R"(ACCOUNT=123456789012 miscue record -o call.yaml -- echo '{"account": 123456789012}' >/dev/null </dev/null
                  miscue build call.yaml -o fake && ./fake)")
          .out,
      "{\"account\": 0}\n");
}

TEST_F(SavedSecrets, AreInNoPartOfAHuntedFileWhichStillFails) {
  write("test.sh", R"sh(#!/bin/sh
cd "$(mktemp -d)"
sh -c 'echo "key $DEPLOY" > "state-$DEPLOY"' writer "$DB_PASS" &
sleep 0.1
grep -qs key "state-$DEPLOY" || { echo "error: cannot log in with $DEPLOY" >&2; exit 1; }
)sh");
  const Outcome outcome = sh(
      kSetSecrets + "miscue hunt --json -o race.yaml -- ./test.sh \"--as=$DEPLOY\" --token hush1hush; cat race.yaml");
  EXPECT_TRUE(ended(outcome, 0, {"--as=${DEPLOY}", "may be secrets: DEPLOY, MISCUE_SECRET_2"}));
  EXPECT_THAT(outcome.out, Not(HasSubstr("hush")));
  EXPECT_TRUE(ended(sh(kSetSecrets + "MISCUE_SECRET_2=x miscue run race.yaml"), 1, {"(forced)", "the bug shows"}));
}

TEST_F(SavedSecrets, AreNotInARecordingOrInTheJsonOfTortureOrOfAFixture) {
  write("real", "#!/bin/sh\necho \"$DEPLOY\"; printf '{\"a\":\"hush\\\\\"hush\"}\\n'; echo \"$DEPLOY\" | base64\n");
  EXPECT_TRUE(ended(sh(kSetSecrets + "miscue record -o call.yaml -- ./real >/dev/null </dev/null"), 0));
  const std::string saved =
      read("call.yaml") +
      sh(kSetSecrets + "miscue torture --json --only early-exit -- sh -c './real; codex exec hi'").out +
      sh(kSetSecrets + R"(echo '{"text": "setup: ./real; false"}' | miscue fixture)").out;
  EXPECT_THAT(saved, ::testing::AllOf(HasSubstr("{a: REDACTED}"), HasSubstr("early-exit"), HasSubstr("exited 1")));
  EXPECT_THAT(saved, ::testing::AllOf(Not(HasSubstr("hush")), Not(HasSubstr("aHVzaD"))));
}

}  // namespace
}  // namespace miscue::test
