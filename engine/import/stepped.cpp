#include "engine/import/stepped.h"

#include <algorithm>
#include <cctype>

#include "engine/compose/recurrence.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

/// A name without the words by which exporters tell the next state from this one: "cache_out_2" gives "cache2".
std::string stemOf(const std::string& name) {
  static constexpr auto kMarks =
      std::to_array<std::string_view>({"in", "out", "input", "output", "new", "next", "prev", "old", "past", "present",
                                       "updated", "init", "initial", "final", "n"});
  std::string stem, word;
  for (size_t i = 0; i <= name.size(); i++) {
    const auto letter = static_cast<unsigned char>(name[i]);
    const bool startsWord =
        !std::islower(letter) && !(std::isupper(letter) && i && std::isupper(static_cast<unsigned char>(name[i - 1])));
    if (startsWord) {
      if (std::ranges::find(kMarks, word) == kMarks.end()) stem += word;
      word.clear();
    }
    if (std::isalnum(letter)) (std::isdigit(letter) ? stem : word) += static_cast<char>(std::tolower(letter));
  }
  return stem;
}

bool namesMatch(const Port& input, const Port& output) {
  const std::string a = stemOf(input.name), b = stemOf(output.name);
  // PyTorch's habit: h or h0 goes in, and hn comes out.
  return !a.empty() &&
         (a == b || a + "n" == b || (a.ends_with('0') && a.substr(0, a.size() - 1) + "n" == b) || a == b + "0");
}

bool mayFeed(const Port& input, const Port& output) {
  return input.type == output.type &&
         (!input.ranked || !output.ranked || std::ranges::equal(input.dims, output.dims, [](auto& a, auto& b) {
           return a.size < 0 || b.size < 0 || a.size == b.size;
         }));
}

/// Pairs each of `open` that has one partner, which has no other. It leaves one input to take the frames.
void pairUp(const Frontend& model, Axes& open, StepRoles& roles,
            const std::function<bool(const Port&, const Port&)>& match) {
  const auto partners = [&](int input) {
    Axes outputs = axesBetween(0, sizeOf(model.outputs));
    std::erase_if(outputs, [&](int o) {
      return contains(roles.stateOutputs, o) || !match(model.inputs[input], model.outputs[o]);
    });
    return outputs;
  };
  Axes inputs, outputs;
  for (const int input : open) {
    const Axes found = partners(input);
    const auto competes = [&](int other) {
      return other != input && match(model.inputs[other], model.outputs[found[0]]);
    };
    if (found.size() != 1 || std::ranges::any_of(open, competes)) continue;
    inputs.push_back(input);
    outputs.push_back(found[0]);
  }
  // Audio in and audio out look like a pair too. Exporters put the frames first.
  for (size_t i = inputs.size() == open.size() ? 1 : 0; i < inputs.size(); i++) {
    roles.stateInputs.push_back(inputs[i]);
    roles.stateOutputs.push_back(outputs[i]);
    std::erase(open, inputs[i]);
  }
}

void findState(const Frontend& model, Axes& open, StepRoles& roles) {
  pairUp(model, open, roles, [](const Port& in, const Port& out) { return mayFeed(in, out) && namesMatch(in, out); });
  if (open.size() > 1 && roles.stateInputs.empty()) pairUp(model, open, roles, mayFeed);
  // A state that went unnoticed would be taken for frames, so any input that still might be one is the caller's to
  // settle.
  for (size_t i = 1; i < open.size(); i++)
    for (int output = 1; output < sizeOf(model.outputs); output++)
      check(contains(roles.stateOutputs, output) || !mayFeed(model.inputs[open[i]], model.outputs[output]),
            Code::InvalidInput,
            "names and shapes do not tell whether the input '{}' is state, fed by '{}' or by another output. Say which "
            "inputs "
            "are in `state`",
            model.inputs[open[i]].name, model.outputs[output].name);
}

}  // namespace

StepRoles findRoles(const Frontend& model, const StreamOptions& options) {
  checkNames(model, options);
  StepRoles roles;
  for (int i = 0; i < sizeOf(model.inputs); i++) {
    const std::string& name = model.inputs[i].name;
    if (options.state && options.state->contains(name)) {
      roles.stateInputs.push_back(i);
      roles.stateOutputs.push_back(indexOf(model.outputs, options.state->at(name), "output"));
    } else if (!options.constants.contains(name) && !options.controls.contains(name)) {
      roles.frames.push_back(i);
    }
  }
  check(!roles.frames.empty(), Code::InvalidInput,
        "every input is state, a constant or a control, so none is left to push");
  if (!options.state) findState(model, roles.frames, roles);
  roles.results = wantedOutputs(model, options);
  if (!options.outputs) std::erase_if(roles.results, [&](int output) { return contains(roles.stateOutputs, output); });
  return roles;
}

Values lowerStepped(const Frontend& model, const StepRoles& roles, const StreamOptions& options, const Values& inputs) {
  Carried first{{}, permuted(inputs, roles.frames)};
  for (const Port& port : permuted(model.inputs, roles.stateInputs))
    first.states.push_back(filled(*first.sequences[0].builder, port.type, dimsFor(port, options), 0));
  return scan(first,
              [&](Builder& body, const Carried& step) {
                Values values = inputs;
                for (size_t i = 0; i < roles.frames.size(); i++) values[roles.frames[i]] = step.sequences[i];
                for (size_t i = 0; i < roles.stateInputs.size(); i++) values[roles.stateInputs[i]] = step.states[i];
                Axes wanted = roles.stateOutputs;
                wanted.insert(wanted.end(), roles.results.begin(), roles.results.end());
                const Values results = model.lower(body, values, wanted);
                const auto middle = results.begin() + sizeOf(roles.stateOutputs);
                for (size_t i = 0; i < step.states.size(); i++)
                  check(
                      results[i].fact() == step.states[i].fact(), Code::InvalidInput,
                      "the output '{}' is {}, so it cannot feed the state '{}', which is {}. Check `state` and `dims`",
                      model.outputs[roles.stateOutputs[i]].name, results[i].fact(),
                      model.inputs[roles.stateInputs[i]].name, step.states[i].fact());
                return Carried{{results.begin(), middle}, {middle, results.end()}};
              })
      .sequences;
}

}  // namespace pulsify
