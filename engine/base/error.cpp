#include "engine/base/error.h"

namespace pulsify {

void Error::attribute(const Origin& origin) {
  if (!blame.empty() || origin.op.empty()) return;
  blame.push_back({origin, message});
  message = text("{} node '{}': {}", origin.op, origin.node, message);
}

void throwError(Code code, const char* pattern, std::initializer_list<Printable> values) {
  throw Error(code, fillPattern(pattern, values));
}

void invariant(bool holds, const char* what) { check(holds, Code::Internal, "pulsify expected that {}", what); }

}  // namespace pulsify
