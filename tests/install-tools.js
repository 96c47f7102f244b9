// Runs before the workers start, so that no two of them install the same tool at once.
import { conformanceFolders } from './onnx/conformance.js';

export default () => void conformanceFolders();
