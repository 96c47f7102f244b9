#include <doctest/doctest.h>

#include "engine/pulse/pulsify.h"
#include "engine/runtime/session.h"
#include "tests/engine/graphs.h"

namespace pulsify::testing {
namespace {

/// [1, T, 4] to the same, with a short history, a long one, lookahead, and a change of rate.
Value network(Value input) {
  const Value x = moveAxis(input, 2, 1);
  const Value down = convolve(pad(x, 2, 3, 2, PadMode::Reflect), weights(x, {8, 4, 4}), {}, {{4, 2}});
  const Value far = convolve(down, weights(down, {8, 1, 2}), {}, {{2, 1, 9000, 9000, 0}}, 8);
  return moveAxis(convolveTransposed(far + down, weights(far, {8, 4, 5}), weights(far, {4}), {{5, 2}}), 1, 2);
}

/// A session on its way through a clip. It reads only now and then, so that output piles up too.
struct Player {
  std::unique_ptr<Session> session;
  Tensor clip;
  int at = 0;
  std::vector<float> output;

  void read() {
    const int frames = session->ready(0);
    const auto* values = reinterpret_cast<const float*>(session->read(0, frames, Packing::Frames));
    output.insert(output.end(), values, values + 4 * frames);
  }

  void play(std::mt19937& random) {
    const int frames = std::min<int>(random() % (random() % 8 ? 40 : 3000), clip.size() / 4 - at);
    const std::byte* input = clip.bytes().data() + 16 * at;
    session->write({&input, 1}, frames, Packing::Frames);
    at += frames;
    if (random() % 3 == 0) read();
    if (random() % 20 == 0) session = std::make_unique<Session>(*session);
  }
};

TEST_CASE("sessions that take turns, and are cloned on the way, each give the whole run's result") {
  constexpr int kLength = 50'000;
  const auto stream = pulsifyGraph(graphOf({1, Dim::time(), 4}, network), {{"x"}, {}, {"y"}}, 0);
  std::vector<Player> players;
  for (int i = 0; i < 3; i++) players.push_back({std::make_unique<Session>(stream), noise({1, kLength, 4}, i)});
  std::mt19937 random(3);
  while (std::ranges::any_of(players, [](const Player& player) { return player.at < kLength; }))
    players[random() % 3].play(random);
  const Graph whole = graphOf({1, kLength, 4}, network);
  for (Player& player : players) {
    player.session->flush();
    player.read();
    CHECK(errorOf(player.output, resultOf(whole, player.clip).as<float>()) < 1e-6);
  }
}

TEST_CASE("a session costs its history, and not the room that a push needs") {
  const auto smooth = [](Value x) { return convolve(x, weights(x, {64, 1, 5}), {}, {{5}}, 64); };
  const auto stream = pulsifyGraph(graphOf({1, 64, Dim::time()}, smooth), {{"x"}, {}, {"y"}}, 4096);
  CHECK(stream->stateBytes < 4 * 64 * 4 + 1024);
}

}  // namespace
}  // namespace pulsify::testing
