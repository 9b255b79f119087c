#pragma once

/// A run whose program is a test that is already running. docs/protocol.md has what they say to each other.
///
/// It is an ordinary run, with a keeper, in which a stand-in takes the place of the program. The stand-in hands the
/// run's environment to the test, answers its requests, and exits when the test says that it is done, or dies. So the
/// order, the verdict and the clean-up are those of `miscue run`, whatever language the test is in.
namespace miscue {

/// `miscue fixture`.
int serve_fixture();

/// The stand-in's whole life.
int stand_in();

}  // namespace miscue
