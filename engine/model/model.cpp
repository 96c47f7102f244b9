#include "engine/model/model.h"

#include <algorithm>

#include "engine/import/stepped.h"
#include "engine/model/infer_outputs.h"
#include "engine/model/plan_cache.h"
#include "engine/model/time_axes.h"
#include "engine/passes/passes.h"
#include "engine/pulse/free.h"
#include "engine/pulse/pulsify.h"

namespace pulsify {
namespace {

/// A graph on its way to a stream.
struct Lowered {
  Graph graph;
  StreamNames names;
};

/// `dimsOfInput` gives the dims of each input that is no constant or control, or nothing to leave it without a value.
Lowered lower(const Frontend& file, const StreamOptions& options, const Axes& wanted,
              const std::function<std::optional<Dims>(int)>& dimsOfInput,
              const std::function<Values(Builder&, const Values&)>& lowerOutputs) {
  check(!wanted.empty(), Code::InvalidInput, "a stream needs at least one output");
  Builder builder;
  StreamNames names;
  Values inputs;
  for (int i = 0; i < sizeOf(file.inputs); i++) {
    const Port& port = file.inputs[i];
    Value& value = inputs.emplace_back();
    if (const auto constant = options.constants.find(port.name); constant != options.constants.end()) {
      value = builder.constant(fittedTo(port, constant->second, options).clone());
    } else if (const auto control = options.controls.find(port.name); control != options.controls.end()) {
      const Tensor& first =
          names.controls.emplace_back(port.name, fittedTo(port, control->second, options).clone()).first;
      value = builder.input({port.type, dimsOf(first.shape())});
    } else if (const std::optional<Dims> dims = dimsOfInput(i)) {
      value = builder.input({port.type, *dims});
      names.inputs.push_back(port.name);
    }
  }
  for (const int output : wanted) names.outputs.push_back(file.outputs[output].name);
  return {builder.finish(lowerOutputs(builder, inputs)), std::move(names)};
}

/// With a fixed length, the model is lowered at that length, and then freed of it.
Lowered lowerAlong(const Frontend& file, const StreamOptions& options, const Reading& reading) {
  const Axes wanted = wantedOutputs(file, options);
  const std::optional<int64_t> length = fixedLengthOf(file, reading);
  const auto dimsOfInput = [&](int input) {
    Dims dims = dimsFor(file.inputs[input], options, reading[input]);
    if (length) dims[reading[input]] = *length;
    return dims;
  };
  Lowered lowered = lower(file, options, wanted, dimsOfInput,
                          [&](Builder& builder, const Values& inputs) { return file.lower(builder, inputs, wanted); });
  if (!length) return lowered;
  Axes timeAxes;
  for (int i = 0; i < sizeOf(reading); i++)
    if (!options.constants.contains(file.inputs[i].name)) timeAxes.push_back(reading[i]);
  lowered.graph = freeTime(lowered.graph, timeAxes);
  return lowered;
}

/// The one reading in which the model's shapes fit together.
Reading onlyReading(const Frontend& file, const StreamOptions& options) {
  std::vector<Reading> readings = readingsOf(file, options);
  if (readings.size() == 1) return readings[0];
  const std::vector<Reading> all = readings;
  std::optional<Error> misfit;
  std::erase_if(readings, [&](const Reading& reading) {
    try {
      lowerAlong(file, options, reading);
      return false;
    } catch (const Error& error) {
      misfit = error;
      return true;
    }
  });
  check(readings.size() <= 1, Code::InvalidInput,
        "time could lie on any of the axes {}, one for each input. Name it in `axis`", readings);
  if (!readings.empty()) return readings[0];
  misfit->message += text(
      ". Time was tried on the axes {}, with other open dims as 1. Name it in `axis`, and fix the others in `dims`",
      all);
  throw Error(*std::move(misfit));
}

std::shared_ptr<Stream> streamOf(Lowered lowered, const StreamOptions& options) {
  check(options.pulse >= 0, Code::InvalidInput, "`pulse` is {}, and must be a positive number of frames",
        options.pulse);
  return pulsifyGraph(simplify(std::move(lowered.graph)), lowered.names, options.pulse);
}

}  // namespace

Model::Model(const Bytes& bytes, const std::vector<std::string>& cut)
    : file_(openModel(bytes, cut)), plans_(std::make_unique<PlanCache>(*file_)) {
  inferOutputs(*file_);
}

Model::~Model() = default;

void Model::attach(const std::string& location, Bytes content) {
  file_->externalFiles[location] = std::move(content);
  plans_ = std::make_unique<PlanCache>(*file_);
}

std::span<const Tensor> Model::run(std::span<const Tensor> inputs, const Axes& wanted) {
  invariant(inputs.size() == file_->inputs.size(), "a run gets every input");
  return plans_->run(inputs, wanted);
}

int Model::cachedPlans() const { return plans_->size(); }

std::shared_ptr<Stream> Model::pulsify(const StreamOptions& options) const {
  checkNames(*file_, options);
  return streamOf(lowerAlong(*file_, options, onlyReading(*file_, options)), options);
}

std::shared_ptr<Stream> Model::stepwise(const StreamOptions& options) const {
  const StepRoles roles = findRoles(*file_, options);
  const auto dimsOfInput = [&](int input) -> std::optional<Dims> {
    if (!contains(roles.frames, input)) return {};
    Dims dims = dimsFor(file_->inputs[input], options);
    dims.insert(dims.begin(), Dim::time());
    return dims;
  };
  const auto lowerOutputs = [&](Builder&, const Values& inputs) {
    return lowerStepped(*file_, roles, options, inputs);
  };
  return streamOf(lower(*file_, options, roles.results, dimsOfInput, lowerOutputs), options);
}

}  // namespace pulsify
