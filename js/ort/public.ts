// The declarations of pulsify/ort: onnxruntime's own, with the namespaces that a new InferenceSession would hide.
import * as common from 'onnxruntime-common';

export * from 'onnxruntime-common';
export default common;
