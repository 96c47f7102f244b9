// The one exception that the engine throws on purpose.
#pragma once

#include <exception>

#include "engine/base/text.h"

namespace pulsify {

enum class Code : uint8_t {
  InvalidModel,   ///< The file breaks its own format's rules.
  Unsupported,    ///< The file is valid, and uses something that the engine lacks.
  NotStreamable,  ///< An output depends on the whole input.
  InvalidInput,   ///< The caller's tensors or options do not fit the model.
  Limit,          ///< Past a bound in limits.h.
  Io,             ///< A file that the model refers to is missing.
  Internal,       ///< One of the engine's own invariants is broken.
};

/// A node as the user's file has it.
struct Origin {
  std::string node;
  std::string op;
  bool operator==(const Origin&) const = default;
};

struct Blame {
  Origin origin;
  std::string reason;
};

struct Error : std::exception {
  Error(Code code, std::string message) : code(code), message(std::move(message)) {}
  const char* what() const noexcept override { return message.c_str(); }

  /// Puts the blame on `origin` and names it in the message, unless a node is to blame already.
  void attribute(const Origin& origin);

  Code code;
  std::string message;
  std::vector<Blame> blame;  ///< The first is the one that the message starts with.
};

[[noreturn]] void throwError(Code code, const char* pattern, std::initializer_list<Printable> values);

template <class... T>
[[noreturn]] void fail(Code code, const char* pattern, const T&... values) {
  throwError(code, pattern, {Printable::of(values)...});
}

template <class... T>
void check(bool holds, Code code, const char* pattern, const T&... values) {
  if (!holds) fail(code, pattern, values...);
}

/// For what must hold whatever the user does.
void invariant(bool holds, const char* what);

}  // namespace pulsify
