// Gives every operand one axis for each label of the equation, and then contracts them from left to right.
#include <cctype>

#include "engine/import/formulas.h"

namespace pulsify {
namespace {

/// The labels of a term's axes. Those that "..." stands for are numbers below every letter, aligned at the right.
std::string labelsOf(std::string term, int rank) {
  if (const size_t dots = term.find("..."); dots != std::string::npos) {
    term.erase(dots, 3);
    for (char label = ' '; sizeOf(term) < rank && label > 0; label--) term.insert(dots, 1, label);
  }
  return term;
}

bool isLetter(char label) { return label > ' '; }

/// `x` with the axes that `all` names, in that order. A label that is repeated takes the diagonal.
Value aligned(Value x, std::string labels, const std::string& all) {
  check(sizeOf(labels) == x.rank(), Code::InvalidInput, "the equation does not fit an operand of dims {}", x.dims());
  for (int axis = x.rank() - 1; axis > 0; axis--) {
    const int first = labels.find(labels[axis]);
    if (first == axis) continue;
    x = squeeze(gatherAlong(x, axis, indexAlong(x, first)), {axis});
    labels.erase(axis, 1);
  }
  Axes order;
  Ints missing;
  for (int axis = 0; axis < sizeOf(all); axis++) {
    if (labels.contains(all[axis])) order.push_back(labels.find(all[axis]));
    else missing.push_back(axis);
  }
  return unsqueeze(transpose(x, order), missing);
}

/// What an equation without an arrow keeps: the broadcast axes, then the letters that occur once, sorted.
std::string implicitResult(const std::string& used) {
  std::string result;
  for (char label = 1; label <= 'z'; label++) {
    if (used.contains(label) && (!isLetter(label) || used.find(label) == used.rfind(label))) result += label;
  }
  return result;
}

}  // namespace

Value einsum(std::string_view equation, const Values& operands) {
  const auto expect = [&](bool holds) {
    check(holds, Code::InvalidModel, "'{}' is no equation for {} operands", equation, operands.size());
  };
  std::vector<std::string> terms(1);
  for (const char letter : equation) {
    expect(std::isalpha(static_cast<unsigned char>(letter)) || std::string_view(" ,.->").contains(letter));
    if (letter == ',' || letter == '>') terms.emplace_back();
    else if (letter != ' ' && letter != '-') terms.back() += letter;
  }
  const int count = sizeOf(operands);
  const bool isExplicit = equation.contains('>');
  expect(count > 0 && sizeOf(terms) == count + isExplicit);

  std::string used;
  std::array<int, 128> lastUse{};
  for (int i = 0; i < count; i++) {
    used += terms[i] = labelsOf(terms[i], operands[i].rank());
    for (const char label : terms[i]) lastUse[label] = i;
  }
  expect(!used.contains('.'));
  std::string all = implicitResult(used);
  if (isExplicit) {
    int rank = sizeOf(terms.back()) - 3;
    for (const char label : all) rank += !isLetter(label);
    all = labelsOf(terms.back(), rank);
  }
  const int kept = sizeOf(all);
  for (const char label : all) expect(used.contains(label) && all.find(label) == all.rfind(label));
  for (const char label : used) {
    if (!all.contains(label)) all += label;
  }

  Value result;
  for (int i = 0; i < count; i++) {
    Ints finished;
    for (int axis = kept; axis < sizeOf(all); axis++) {
      if (lastUse[all[axis]] == i) finished.push_back(axis);
    }
    const Value operand = aligned(operands[i], terms[i], all);
    if (i == 0) result = reduce(Reduction::Sum, operand, finished);
    else result = finished.empty() ? result * operand : contract(result, operand, finished);
  }
  return squeeze(result, axisRange(kept, sizeOf(all)));
}

}  // namespace pulsify
