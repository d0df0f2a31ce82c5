import { prepareCheckout, run } from './prepare-checkout.js';

prepareCheckout();
run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)]);
