import { runWorker } from '../../../worker/src/index.js';

export default function worker(): Promise<void> {
  return runWorker();
}
