// Tells a file's format by its bytes. What users mistake for a model is named for what it is.
#include "engine/import/frontend.h"
#include "engine/import/onnx/frontend.h"
#include "engine/import/protobuf.h"
#include "engine/import/tensorflow/frontend.h"

namespace pulsify {
namespace {

struct Signature {
  int offset;
  std::string_view bytes;
  Code code;
  const char* what;
};

constexpr const char* kPyTorch = "a PyTorch checkpoint (.pt, .pth); export the model with torch.onnx.export";

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", Code::InvalidModel,
     "a Git LFS pointer, not the model; run `git lfs pull`, or download the file itself"},
    {4, "ORTM", Code::Unsupported, "in onnxruntime's .ort format; use the .onnx file that it was made from"},
    {4, "TFL3", Code::Unsupported, "a TensorFlow Lite model (.tflite); convert it to ONNX with tf2onnx"},
    {0, "\x80\x02", Code::Unsupported, kPyTorch},
    {0, "\x80\x04", Code::Unsupported, kPyTorch},
    {8, "{\"", Code::Unsupported, "a safetensors file, which holds weights but no graph; export the model to ONNX"},
    {0, "GGUF", Code::Unsupported, "a GGUF model; export the model to ONNX"},
    {0, "\x1f\x8b", Code::InvalidModel, "a gzip archive; unpack it first"},
    {0, "RIFF", Code::InvalidModel, "WAV audio, not a model"},
};

void refuseOtherFormats(std::string_view file) {
  const auto refuseIf = [](bool holds, Code code, const char* what) { check(!holds, code, "the file is {}", what); };
  refuseIf(file.empty(), Code::InvalidModel, "empty");
  for (const Signature& signature : kSignatures) {
    refuseIf(file.substr(std::min<size_t>(signature.offset, file.size())).starts_with(signature.bytes), signature.code,
             signature.what);
  }
  const std::string_view start = file.substr(0, 256);
  refuseIf(start.starts_with("PK\3\4") && (start.contains(".pkl") || file.contains("/data.pkl")), Code::Unsupported,
           kPyTorch);
  // A GraphDef starts with a newline too, and '<' may be its first node's length, but no letter or '!' follows.
  const std::string_view markup = start.substr(std::min(start.find_first_not_of(" \t\r\n\xef\xbb\xbf"), start.size()));
  refuseIf(markup.size() > 1 && markup[0] == '<' && markup[1] > ' ', Code::InvalidModel,
           "an HTML page, not the model; use the URL of the raw file, and check that the server has it");
}

}  // namespace

std::unique_ptr<Frontend> openModel(const Bytes& bytes, const std::vector<std::string>& cut) {
  const std::string_view file = textOf(bytes);
  if (tensorflow::recognises(file)) return tensorflow::open(bytes, cut);
  if (!onnx::recognises(file)) refuseOtherFormats(file);
  check(onnx::recognises(file), Code::InvalidModel, "the file is neither an ONNX model nor a frozen TensorFlow graph");
  return onnx::open(bytes, cut);
}

}  // namespace pulsify
