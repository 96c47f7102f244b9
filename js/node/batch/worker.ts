// A worker of the pool. It builds the model once, from what the main thread loaded, and then takes task after task.

import { workerData } from 'node:worker_threads';
import { fromPortable } from '../../core/portable.js';
import { Processor } from '../processor.js';
import type { WorkerSetup } from './pool.js';
import { runTask, type Failure, type Task } from './task.js';

const [, { model, wasm, options }] = workerData as [pool: unknown, WorkerSetup];
const processor = new Processor(fromPortable(model, wasm), options);

export default (task: Task): Promise<Failure | undefined> => runTask(processor, task);
